"""Cross-validate the number of dimensions of the simulated colours."""

import psiz

obs, catalog = psiz.datasets.load("simulated-colors")
result = psiz.dimensionality.search(obs, catalog, dim_list=range(1, 6))
print(result)
result.plot().figure.savefig("dimensions.png")
