"""Which glTF files can be read. A file lists the extensions without which it would be misread."""

from mavscout.core.errors import InputError
from mavscout.scenarios.formats.gltf.document import Document

_READ = {
    "EXT_mesh_gpu_instancing",
    "EXT_texture_avif",
    "EXT_texture_webp",
    "GOOGLE_texture_basis",  # HM3D's; these files are read without their colour, and with a warning
    "KHR_draco_mesh_compression",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_basisu",  # likewise without their colour
    "KHR_texture_transform",
}
_WITHOUT_EFFECT = ("KHR_materials_", "KHR_lights_", "EXT_lights_", "KHR_xmp", "KHR_animation_")
"""The families that change neither a surface's place nor, beyond what is read, its base colour."""
_DECOMPRESS = "decompress it with `npx @gltf-transform/cli copy IN OUT.glb`"
_ADVICE = {
    "EXT_meshopt_compression": _DECOMPRESS,
    "KHR_meshopt_compression": _DECOMPRESS,
}


def check_readable(document: Document) -> None:
    version = str(document.tree.get("asset", {}).get("version", "2.0"))
    if not version.startswith("2"):
        raise InputError(f"{document.path} is glTF {version}, which is not supported; export it as glTF 2.0")
    for name in document.tree.get("extensionsRequired", ()):
        if name not in _READ and not name.startswith(_WITHOUT_EFFECT):
            advice = _ADVICE.get(name, "export it without that extension")
            raise InputError(f"{document.path} needs {name}, which is not supported; {advice}")
