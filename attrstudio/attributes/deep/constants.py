"""The deep learner's constants. Those of one detector stand with it, in `detectors.py`."""

MOST_PICTURES = 150  # a side; more cost minutes of measuring and add little
FEWEST_OWN_NEGATIVES = 3  # with fewer, the generated ones stand in

# Whether
MINING_ROUNDS = 2  # of picking each picture's best cells and fitting to them
BACKGROUND_CELLS = 200  # a picture, for the covariance
FALSE_ALARM_DEVIATIONS = 2.0  # a threshold further above the negatives fails on unlike objects
LEAST_RISE = 0.3  # of the way to the positives, which spares well-parted sets those false alarms
WORDS_SHARE = 1 / 3  # the most say that words get beside labels: nothing checks them on unlike pictures
SCORE_SLOPE = 1.5  # log odds for each standard deviation of the negatives
# Named cues are kept if they separate this well against the best detector: colour alone, and with others.
# Colour needs no network, carries over to any object and gives exact masks.
COLOUR_TIE, NAMED_TIE = 0.75, 1.25

# Where
MOST_MASKS = 40
SMALL_EXTENT, MAYBE_SMALL_EXTENT = 0.05, 0.07  # of the picture; below the second, close-ups decide
SMALL_BLOB = 0.025  # of the picture, in one piece of a mask: about ten cells
WEAK_SEPARATION = 1.0  # standard deviations; below it, the attribute may be too small to see
CLOSE_UP_TIE = 0.85  # of the best separation so far; at a tie, finer cells give finer masks
CLOSE_UP_SIDE = 280  # pixels, as DINOv2 sees a picture; a smaller one has no more to show
LIKENESS_SOFTNESS = 0.1  # the fall in cosine over which two cells' likeness falls by e
NEIGHBOUR_BLUR = 0.6  # cells
CENTRE_SPREAD, CENTRE_WEIGHT = 0.3, 0.3  # in picture widths; against a typical peak of 1
SAY_POWER = 4  # of a filter's separation
FILLED = (0.72, 0.85)  # outside a mask over inside it: between these, the attribute comes to fill the picture
FOLDER_SHARE = 0.5  # of the first map, which stays beside the one fitted to inferred masks
# The middle layer finds the whole of a large surface, but cannot tell one part of an object from another.
# So it gets its full weight only from this extent on.
SURFACE_WEIGHT, SURFACE_EXTENT = 0.4, 0.18
MASK_RIDGE, INFERRED_RIDGE = 3.0, 5.0  # times the mean variance
PEAK_SHARE = 0.002  # of the cells
CONTRAST, MARGIN = 8.0, 1.0  # log odds from outside to inside, and off all, as cells spill over an edge

# Cosines with a word: the threshold, their spread where it does not fit, and a cell's peak above that cut
WORD_CUT, WORD_SPREAD, WORD_PEAK = 0.08, 0.03, 0.12

# Examples
PATCHES, PATCH_SIDE, BINS = 6, 96, 12
