# The experiment of FindAnything (Barbas Laina et al.), in a generated home. For another: --set scenes=FILE.glb
scenes: [home]
queries: [bed, bathroom]
agents: [frontier, findanything]
seeds: 10
duration: 600
noise: {enabled: true}
