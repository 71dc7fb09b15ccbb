"""The constants of the paper's learner. Ratios and charges are in bounded mean log likelihood ratio."""

from attrstudio.attributes.paper.rules import Rules

# Recognition. Saved models depend on these.
HALF_SCORE = 0.3  # the mean log ratio that scores one half; unbounded, one picture could decide the model
LOOSE_PAIR_SEGMENTS = 20  # pairs that need not touch are quadratic in number, so only the largest form them

# Fitting one form.
RULES = Rules()
# A pattern is many small segments. Counted by pixels, one long shadow outweighs a zebra's whole flank.
PATTERN_RULES = Rules(half_area=0.01)
INITIAL_BETA = 0.01  # the paper's
EM_ROUNDS, EM_TOLERANCE = 4, 2e-3  # later rounds change little
PATIENCE = 2  # activations past the best, since one cue may pay only with the next
HALF_WEIGHT_COVER = 0.2  # a picture whose foreground covers this share counts half in the distributions
BIN_BLUR, BIN_FLOOR, CONTRAST_FLOOR = 0.1, 0.02, 0.002  # so that no value is impossible for want of pictures
# The power to which a pattern's distributions are raised. EM re-estimates them from what they picked,
# so they narrow to the clearest examples, and each cue added overlaps with those before.
PATTERN_POWER = 0.5
# Pairs come in both orders. A start from all of them is symmetric, and could not tell a dot from its ground.
PATTERN_START_RATIO = 3  # of the first segment's weight to the second's, at most
REPEATED_SHARE = 0.4  # of its ratio, which a pair must keep under a pattern's rules to be one

# Charges. A second segment, or an appearance picked from many, can fit by chance just as a cue can.
CHARGE = 0.12  # for each part of a model, over the square root of the smaller side's pictures
LEAST_GAIN = 0.08  # of the ratio: any cue lowers β, and so lifts whatever an appearance has already found
SPECIFIC_SEGMENT_PARTS, PAIR_APPEARANCE_PARTS = 5, {"general": 0, "specific": 7, "mixed": 10}
PAIR_PARTS = {"adjacent": 0.25, "any": 2.5}
# A pair with this share of its gain on one member is a unary model that also claims the surround.
ONE_SIDED_SHARE, ONE_SIDED_PARTS = 7 / 8, 1.5

# The search. These bound its time and memory.
FINALISTS = 2  # of each kind and sort of appearance; the rest are dropped before any geometry is learnt
CODEBOOK_PICTURES, MOST_ELEMENTS = 100, 1_500_000  # of each side; of each kind
CANDIDATES_SHOWN, MODELS_KEPT = 8, 6
LEAST_SCORE = 0.01  # added before a score's logarithm is taken, since many pictures score 0
