"""The scene graph, as `outline.html` lists it in the page and in a report."""

from typing import Any

import numpy as np

from mavscout.core.mesh import Box
from mavscout.mapping.map import Map
from mavscout.perception.config import load_encoder
from mavscout.query.graph.scene_graph import scene_graph
from mavscout.report.storeys import storey_at, storeys_over


def outline_of(map: Map) -> dict[str, Any]:
    """Each object also has its `storey`, since some are in no room."""
    graph = scene_graph(map, load_encoder(map.perception))
    storeys = storeys_over(np.array([storey["floor"] for storey in graph["storeys"]]))
    objects = [thing | {"storey": storey_at(storeys, thing["position"][2])} for thing in graph["objects"]]
    return graph | {"objects": objects}


def box_of(node: dict[str, Any]) -> Box:
    """Of a room, an object or a finding, from its JSON."""
    return Box(np.array(node["box"]["low"]), np.array(node["box"]["high"]))
