"""What the report says of each figure, to a reader who knows nothing of METAR."""

from typing import NamedTuple


class Caption(NamedTuple):
    title: str
    text: str
    in_the_paper: int | None = None


CAPTIONS = {
    "taxonomy": Caption(
        "Answers by category",
        "The dark part of a bar is the answers that have a riddle in the dataset.",
        3,
    ),
    "solvers": Caption(
        "How hard the riddles that passed are",
        "Left: riddles by the number of solvers that found the answer. Right: each solver's share "
        "of right answers, without its unusable replies.",
        4,
    ),
    "rounds": Caption(
        "Rounds needed",
        "Round 1 tries the first draft, and each later round a revision. The table below says "
        "what each outcome means.",
        5,
    ),
    "differences": Caption(
        "Each model against its baseline",
        "Right of the grey line, the model did better. A bar is a 95% interval, not corrected for "
        "the number of comparisons. A filled dot is significant after that correction.",
    ),
    "training": Caption(
        "Accuracy and entropy during training",
        "Accuracy includes the groups that were dropped. The fast recipe draws hopeless riddles "
        "less often, which raises it, so compare recipes on the held-out riddles. Entropy "
        "is how uncertain the model is of its next token, over the rollouts trained on: near zero, "
        "it has stopped exploring. Seeds of one run share a colour.",
        6,
    ),
    "sources": Caption(
        "Accuracy on each source of training data",
        "For each run on a mixture, the share of all rollouts that were right.",
    ),
    "response_length": Caption(
        "Held-out questions during training",
        "These were never trained on. Each gets one response, at the training temperature.",
        7,
    ),
    "rollouts": Caption(
        "Where the rollouts went",
        "A group that is all right or all wrong teaches nothing, so dynamic sampling drops it. A "
        "surplus group was mixed, but was drawn after those of the step's batch. An aborted group "
        "was unfinished when the batch was decided, or when the run was interrupted.",
    ),
    "embeddings": Caption(
        "How alike the responses to different benchmarks are",
        "Each small mark is a whole response, placed by the first two principal components of its "
        "embedding, so similar texts lie close. The large marks are the means.",
        8,
    ),
    "vocabulary": Caption(
        "Vocabulary that two benchmarks' responses share",
        "Both measures run from 0, for no word in common, to 1. Each benchmark gives the same "
        "number of words, since overlap grows with the length of a text.",
        9,
    ),
    "words": Caption(
        "The words that training made more common",
        "Counts also rise when responses merely get longer; rates do not.",
        10,
    ),
}
