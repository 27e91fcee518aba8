"""A colour and a depth camera in habitat-sim."""

import math

import habitat_sim
import magnum
import numpy as np
from serving import serve


class Camera:
    """Renders a stage from any pose."""

    def __init__(self, stage: str, shape: list[int], fov: float, clip: list[float]) -> None:
        backend = habitat_sim.SimulatorConfiguration()
        backend.scene_id = stage
        backend.gpu_device_id = 0 if habitat_sim.cuda_enabled else -1  # -1 takes any EGL device, Mesa's too
        backend.load_semantic_mesh = False
        agent = habitat_sim.agent.AgentConfiguration(sensor_specifications=[])
        for name, kind in ("colour", habitat_sim.SensorType.COLOR), ("depth", habitat_sim.SensorType.DEPTH):
            sensor = habitat_sim.CameraSensorSpec()
            sensor.uuid = name
            sensor.sensor_type = kind
            sensor.resolution = shape
            sensor.hfov = math.degrees(fov)
            sensor.position = [0.0, 0.0, 0.0]
            sensor.near, sensor.far = clip
            agent.sensor_specifications.append(sensor)
        self._simulator = habitat_sim.Simulator(habitat_sim.Configuration(backend, [agent]))

    def look(self, position: list[float], quaternion: list[float]) -> dict[str, np.ndarray]:
        node = self._simulator.get_agent(0).scene_node
        node.translation = magnum.Vector3(position)
        node.rotation = magnum.Quaternion(magnum.Vector3(quaternion[:3]), quaternion[3]).normalized()
        images = self._simulator.get_sensor_observations()
        return {"colour": images["colour"][..., :3], "depth": images["depth"]}


if __name__ == "__main__":
    serve(Camera)
