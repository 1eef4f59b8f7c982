"""How many judgments do 24 stimuli in two dimensions need?"""

import psiz

plan = psiz.planning.plan(24, 2, r2=0.85, designs=["triplets", "8-rank-2"], selection="random")
print(plan)
plan.save("plan", overwrite=True)
