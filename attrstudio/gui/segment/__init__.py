"""The Segment workspace: paint, train a CRF, and correct an attribute's masks."""
