"""The refined learner's constants. Gains and charges are in mean log likelihood of a picture's label."""

# Recognition. Saved models depend on these.
CENTRE_WIDTH = 0.25  # of a picture's sides; subjects lie near the centre
LIGHTNESS_WEIGHT, LIKE_COLOUR, LIKE_GRAIN = 0.1, 8, 0.12  # shading should not part like regions; ΔE; 0 to 1
SEGMENT_PULL = 0.6  # towards the segment's mean, which takes back texture that spills over an edge
PEAK_SHARE = 0.05  # of the picture, so that no single region sets the peak

# The regions that are fitted. Time and memory grow with their number.
REGIONS_PER_PICTURE, FEWEST_REGIONS_PER_PICTURE, MOST_REGIONS = 96, 12, 48_000
COMPONENTS, COMPONENT_PICTURES, COMPONENT_REGIONS = 64, 60, 64  # a vector cue's; pictures are of each side
PASTED, MOST_COPIES, MOST_HOSTS = 48, 4, 200  # pasted positives; each must be measured
INSIDE_POWER, OUTSIDE_SHARE = 4, 0.1  # regions across a pasted part's edge belong to neither side
REGIONS_PER_MASK = 48  # inside it, and as many outside

# The likelihood. A positive should be well covered, while a little cover already counts against a negative.
HALF_POSITIVE, HALF_NEGATIVE = 0.3, 0.03
WRONG_POSITIVE, WRONG_NEGATIVE, WRONG_TRUSTED = 0.25, 0.03, 0.005  # as in folders from a web search
HALF_MARKED, WRONG_MARKED = 0.1, 0.03  # of one region inside or outside a mask
MASK_WEIGHT = 9  # of each side of a mask, in pictures; over √masks, since the first ones teach most
HOST_WEIGHT = 0.5  # of a negative's second appearance, round a pasted positive
PRIOR = 0.01  # precision of the weights, against one picture's log likelihood
CUT_RANGE = 0.005, 0.5  # of the covered share that means "present"; beyond, a few pictures would decide it

# L-BFGS. A free bias would at first run off to "absent everywhere", where no gradient is left.
WARM_UP, WARM_UP_BIAS = 6, -3.0
ITERATIONS, CLUSTER_ITERATIONS = 30, 20  # from nothing; a cluster's model is one of many that are averaged
FOLD_ITERATIONS = 16  # from nothing; the fit goes on while cues are dropped
WARM_ITERATIONS, PRUNING_ITERATIONS = 15, 8  # from an earlier solution
TOLERANCE = 2e-5  # far under any charge

# Choosing families and cues.
GROUP_CHARGE, GROUP_CHANCE = 0.03, 0.15  # what a group of families gains by chance; the second over √pictures
WEAK_MERIT = 0.1  # where the best families have less, all are kept
STRICTER = (0, 1, 2, 3, 5)  # in log odds; a family is judged at the level that separates best
CUE_CHANCE = 0.03  # over the pictures: with a handful, a group of many cues fits anything
CUE_CHARGE = 0.002  # what a cue must gain to stay
CUE_COUNTS, MOST_CUES = (14, 12, 6, 4, 3, 2, 1), 12  # tried in turn; more cannot be read, and add little
CONFLICT = 0.06  # the loss on the user's pictures from which generated negatives are dropped
FEW_POSITIVES = 10  # below this, any family fits the pictures, and only the pastings tell them apart
LEAST_KEPT = 0.5  # of a gain; a refit that keeps less is on its way to "absent everywhere"

# What masks teach.
CONTEXTS, DEPTHS, SHIFTS = (
    (1.0, 0.5, 0.0),
    (0.2, 0.4, 0.6, 0.8, 1.0),
    tuple(step / 2 for step in range(-4, 13)),
)
LEVEL_CHARGE = 0.03  # in IoU summed over the masks, so that one mask moves the level little
SMALL_MASK = 0.05  # of the picture; smaller things are outlined at a finer size

# Judging labels.
DEEP_SHARE_IN_REVIEW = 0.4  # the network soon learns whatever junk is left
SUPPORT_SHARE = 0.8  # of a positive's evidence; the rest is its fold's
FEWEST_TO_CLUSTER, PER_CLUSTER, MOST_PER_SIDE = 30, 8, 80  # pictures; fewer teach a cluster's model nothing
CLUSTER_COUNTS = (6, 8, 10, 12, 14)  # one clustering may split the junk badly, so several are averaged
REACH_POWER = 4  # a cluster of junk teaches a model that finds little elsewhere, so it gets little weight

# What is shown: as much as a panel or a sentence holds.
RUNNERS_UP, MOST_WORDS, PATCHES = 5, 2, 4
PATCH_SIDE, PATCH_SOURCE_SIDE = 96, 640  # pixels
LEAST_CROP, FINEST_CROP = 64, 28  # working pixels; a texture's patch grows with its scale
REAL_SHARE = 0.2  # of the held-out evidence, for a cue to be named
TELLING_AUC, TELLING_DEVIATIONS = 0.7, 2.2  # held out; under either, any name would be a guess
