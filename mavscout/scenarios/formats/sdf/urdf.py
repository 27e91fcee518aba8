"""A URDF <robot> as an SDF <model>, with every joint at zero. Gazebo takes either kind of file for a model."""

from xml.etree.ElementTree import Element, SubElement

from mavscout.scenarios.formats.xml_files import text_of


def model_of(robot: Element) -> Element:
    model = Element("model", name=robot.get("name", ""))
    joints = {_attribute(joint, "child", "link"): joint for joint in robot.iterfind("joint")}
    materials = {each.get("name"): each for each in robot.iter("material") if len(each)}
    scripts = {each.get("reference"): text_of(each, "material") for each in robot.iterfind("gazebo[material]")}
    for source in robot.iterfind("link"):
        name = source.get("name", "")
        link = SubElement(model, "link", name=name)
        if name in joints:
            link.append(_pose(joints[name], relative_to=_attribute(joints[name], "parent", "link")))
        for shape in (*source.iterfind("visual"), *source.iterfind("collision")):
            element = SubElement(link, shape.tag)
            element.extend([_pose(shape), _geometry(shape)])
            given = next(shape.iterfind("material"), Element("material"))
            material = given if len(given) else materials.get(given.get("name"), given)
            element.append(_material(material, scripts.get(name)))
    return model


def _attribute(parent: Element, tag: str, name: str, default: str = "") -> str:
    return next((each.get(name, default) for each in parent.iterfind(tag)), default)


def _pose(owner: Element, relative_to: str = "") -> Element:
    pose = Element("pose", relative_to=relative_to)
    pose.text = " ".join(_attribute(owner, "origin", name, "0 0 0") for name in ("xyz", "rpy"))
    return pose


def _geometry(owner: Element) -> Element:
    """URDF has in attributes what SDF has in elements."""
    geometry = Element("geometry")
    for source in owner.iterfind("geometry/*"):
        shape = SubElement(geometry, source.tag)
        for name, value in source.attrib.items():
            SubElement(shape, "uri" if name == "filename" else name).text = value
    return geometry


def _material(source: Element, script: str | None) -> Element:
    material = Element("material")
    SubElement(material, "diffuse").text = _attribute(source, "color", "rgba")
    SubElement(SubElement(material, "script"), "name").text = script
    metal = SubElement(SubElement(material, "pbr"), "metal")
    SubElement(metal, "albedo_map").text = _attribute(source, "texture", "filename")
    return material
