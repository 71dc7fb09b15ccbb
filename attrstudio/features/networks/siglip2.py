"""SigLIP 2 (Tschannen et al. 2025)."""

from attrstudio.features.networks.backbone import Backbone

SIGLIP2 = Backbone(
    name="siglip2",
    title="SigLIP 2",
    measures="Measures what a picture shows, in the terms that people use to describe it.",
    version=1,
    repository="google/siglip2-base-patch16-224",
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    sha256="612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
    download_bytes=1_500_800_904,
)
