from attrstudio.features.networks import dinov2, siglip2, siglip2_text

BACKBONES = {
    backbone.name: backbone for backbone in (dinov2.DINOV2, siglip2.SIGLIP2, siglip2_text.SIGLIP2_TEXT)
}
