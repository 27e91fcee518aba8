# A first sweep: the four built-in agents in two generated homes. True labels stand in for the model.
scenes: [home:1, home:2]
queries: [bed, bathroom]
agents: [random, frontier, findanything, scout]
seeds: 3
duration: 60
perception: {mode: oracle}
robot: {camera: {width: 160, height: 120}}
