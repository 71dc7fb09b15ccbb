"""The Library tab: search folders of any size, and see the hits as pictures, a table or a map."""
