"""What a column's name says of its role."""

import re

_NUMBERING = "(?: (?:id|no|nr|num|number|code|name|index|n))?"
_PARTICIPANT = re.compile(
    "(?:participant|person|subject|subj|sub|respondent|resp|rater|user|agent|judge|worker|assessor"
    "|panell?ist|taster|consumer|annotator|reviewer|observer|ppt|pid|prolific pid|prolific)"
    + _NUMBERING.replace(" ", " ?")
)
_TRIAL = re.compile(
    rf"(?:trial|row|alt|unnamed \d+){_NUMBERING}|index|no|nr|#|time ?stamp"
    r"|(?:.* )?(?:rt|(?:reaction|response|decision) ?time)(?: .*)?"
)
_RATING = re.compile(
    r"\b(?:rating|rated|lik(?:e|ed|ing|ability|ert)|score|pref(?:erence)?|fun|stars|hedonic"
    r"|enjoy\w*|pleasant\w*|satisfaction|attractive\w*|beauty|appeal|quality|utility|win\w*)\b"
)
_REVERSED = re.compile(r"\b(?:rank\w*|rang|place|placing|position|order|dislik\w*|unpleasant\w*)\b")
_MEASURE = re.compile(
    r"\b(?:time|ms|sec|secs|seconds|duration|latency|date|year|age|price|cost|weight|confidence"
    r"|session|block|group|condition|count|id)\b"
)
_WINS = re.compile(r"pref|\bwin|\bwon\b|better|best|cho[is]|select|pick|lik[ei]|favou?r|\bmore\b")
_LOSES = re.compile(r"\blos[et]|worse|worst|reject|\bother")
_NEGATION = re.compile(
    r"\b(?:non|not|less|least)\b|\b(?:non|not|un|dis)(?=pref|cho|sel|pic|lik|fav)"
)


def words(name: str) -> str:
    """A name as lower-case words.

    >>> words("NonPreferredObject_2")
    'non preferred object 2'
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced)).casefold()


def names_participant(name: str) -> bool:
    return bool(_PARTICIPANT.fullmatch(words(name)))


def names_trial(name: str) -> bool:
    """Whether it numbers or times the rows, as ``trial`` and ``rt`` do."""
    return bool(_TRIAL.fullmatch(words(name)))


def names_id(name: str) -> bool:
    return bool(re.search(r"(?:\b(?:id|no|nr|number|code))$", words(name)))


def names_rating(name: str) -> bool:
    return bool(_RATING.search(words(name))) and not names_trial(name)


def names_ranking(name: str) -> bool:
    """Whether a lower number may well be the better one."""
    return bool(_REVERSED.search(words(name)))


def names_measure(name: str) -> bool:
    """Whether it is a quantity that tables often have beside a rating."""
    return bool(_MEASURE.search(words(name))) or names_trial(name)


def side(name: str) -> int:
    """1 if it names the winner of a comparison, -1 the loser, and 0 if it does not say.

    >>> [side(name) for name in ("more_preferred", "less_preferred", "unchosen", "left")]
    [1, -1, -1, 0]
    """
    text = words(name)
    n_reversal = len(_NEGATION.findall(text)) + bool(_LOSES.search(text))
    return (-1) ** n_reversal if n_reversal or _WINS.search(text) else 0
