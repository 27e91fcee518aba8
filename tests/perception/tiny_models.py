"""open_clip's architectures, shrunk, with random weights."""

import json

import open_clip
import torch
from safetensors.torch import save_file
from timm.models import register_model
from timm.models._registry import model_entrypoint


def _shrunk(name, **changes):
    """The name of a timm model like `name`, but small."""

    def build(pretrained=False, **options):
        return model_entrypoint(name)(
            **options | {"depth": 2, "embed_dim": 64, "num_heads": 2, "img_size": 64} | changes
        )

    build.__name__ = "_".join(["tiny", name, *changes])
    register_model(build)
    return {"timm_model_name": build.__name__, "timm_pool": "map", "timm_proj": "none", "image_size": 64}


CLIP = {"image_size": 70, "layers": 2, "width": 64, "patch_size": 14}
CLIPA = CLIP | {"no_ln_pre": True, "pool_type": "avg", "final_ln_after_pool": True}
SIGLIP = _shrunk("vit_base_patch16_siglip_224")
SIGLIP_WITH_FIRST_NORM = _shrunk("vit_base_patch16_siglip_224", pre_norm=True)
PE_CORE = _shrunk("vit_pe_core_base_patch16_224") | {"timm_proj": None}
TEXT = {"context_length": 16, "vocab_size": 49408, "width": 32, "heads": 2, "layers": 1}


def save_model(folder, vision, text=TEXT):
    """Gives its name."""
    config = {"embed_dim": 64, "vision_cfg": vision, "text_cfg": text}
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    torch.manual_seed(0)
    weights = open_clip.CLIP(**config).state_dict()
    weights = {key: value + 0.1 * torch.randn(value.shape) for key, value in weights.items()}
    save_file(weights, folder / "open_clip_model.safetensors")
    return f"local-dir:{folder}"


@torch.inference_mode()
def text_embedding(model, tokenize, text):
    """By open_clip, with the encoder's prompt."""
    return model.encode_text(tokenize([f"a photo of a {text}."]), normalize=True)[0].numpy()
