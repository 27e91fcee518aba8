# Exploration alone, in generated arenas, with the limits and the voxels that FALCON (Zhang et al.) states.
scenes: [maze:1, maze:2, open_plan:1, open_plan:2, duplex:1, duplex:2]
agents: [frontier, scout]
seeds: 3
start: scene
duration: 600
rank_by: [time_to_98, time_to_finish]
perception: {mode: none}
robot: {max_speed: 2.0, max_acceleration: 3.0, max_yaw_rate: 1.57}
map: {voxel: 0.1}
