"""A folder for each class, inside one for each split."""

from attrstudio.cleaning.exports.format import Format

FORMAT = Format("Class folders", "{split}/{label}", holds_unlabelled=False)
