# The tuning split's requests and absent things. All are model-written and model-labelled; truth.py explains the specs.

# Instances that a label cannot tell apart: their label, then the centre of each one's box (m).
named:
  apartment-2bed:
    green bed: [bed, [1.1, -6.7, 0.5]]
    checked bed: [bed, [1.2, -1.8, 0.3]]
    blue chair: [chair, [3.2, -6.9, 0.4], [3.6, -6.0, 0.4]]
    round table: [table, [9.7, -4.1, 0.4]]
    empty bookcase: [bookcase, [4.6, -1.7, 0.9], [0.8, -0.3, 1.1]]
    wooden wardrobe: [wardrobe, [7.8, -2.3, 0.9]]
  house-4bed:
    bunk bed: [bed, [1.1, -5.3, 0.9]]
    striped bed: [bed, [5.4, -2.3, 0.4]]
    black chair: [chair, [1.2, -4.4, 0.4], [7.0, -6.5, 0.4]]
    wooden chest: [chest_of_drawers, [0.7, -7.8, 0.5], [7.8, -0.7, 0.4]]
    empty bookcase: [bookcase, [5.9, -4.5, 0.6]]
    floor lamp: [lamp, [13.1, -10.8, 0.9]]
    dining table: [table, [10.8, -5.9, 0.4]]

# By home and kind: the words, and the spec of what answers them.
requests:
  apartment-2bed:
    sentence:
      find me a bed: bed
      Where's the washing machine?: washing_machine
      Could you show me where the sofa is, please?: sofa
      I think I left my backpack somewhere, can you look for it: backpack
      take me to the kitchen: kitchen
      is there a fire extinguisher in this flat?: fire_extinguisher
    plural:
      beds: bed
      stools: stool
      all the bookcases: bookcase
      benches: bench
      wardrobes: wardrobe
      bedrooms: bedroom
    synonym:
      couch: sofa
      fridge: refrigerator
      telly: television
      rug: carpet
      trainers: sneakers
      lounge: living_room
    attribute:
      the green bed: green bed
      the bed with the black and white checkered cover: checked bed
      a blue chair: blue chair
      the round table: round table
      an empty bookshelf: empty bookcase
      the wooden wardrobe: wooden wardrobe
    use:
      somewhere to sleep: [bed, sofa, bedroom]
      something to sit on: [chair, armchair, sofa, stool, bench]
      where can I wash my clothes?: washing_machine
      something to put out a fire with: [fire_extinguisher, fire_hydrant]
      I need something to sweep the floor: broom
      a place to keep the milk cold: refrigerator
    relation:
      the stool in the kitchen: {is: stool, in: kitchen}
      a chair in the bedroom: {is: chair, in: bedroom}
      the flowers on the table: {is: flowers, on_top_of: table}
      the bookcase next to the TV: {is: bookcase, next_to: television}
      the table closest to the sofa: {is: table, nearest: sofa}
      a sink, but not the one in the kitchen: {is: [sink, washbasin], not: {in: kitchen}}
      the bed that isn't green: {is: bed, not: green bed}
    count:
      how many beds are there?: bed
      How many stools do we have?: stool
      count the sofas: sofa
      find two chairs: {is: [chair, armchair], count: 2}
      both bedside tables: bedside_table
      how many bookcases are in the flat: bookcase
    sequence:
      the sofa, then the bed: sofa
      first find the toilet and then the fridge: toilet
      go to the bathtub, after that the TV: bathtub
      Before you go to the bed, check the stove: cooker
      find the basketball and then come to the kitchen: basketball
      washing machine, then wardrobe, then sofa: washing_machine
    chinese:
      床: bed
      沙发在哪里？: sofa
      帮我找一下洗衣机: washing_machine
      篮球: basketball
      绿色的床: green bed
      卧室里的椅子: {is: chair, in: bedroom}
    european:
      Wo ist die Badewanne?: bathtub
      trouve le canapé: sofa
      la cama verde: green bed
      dov'è il frigorifero?: refrigerator
      uma vassoura: broom
      de stoel in de slaapkamer: {is: chair, in: bedroom}
      найди телевизор: television
  house-4bed:
    sentence:
      Can you find the refrigerator for me?: refrigerator
      I'm looking for the television: television
      hey, where did the kids leave the tricycle: tricycle
      please go to a bathroom: bathroom
      Show me an armchair.: armchair
      I'd like to know where the exit sign is: exit_sign
    plural:
      toilets: toilet
      armchairs: armchair
      chests of drawers: chest_of_drawers
      the radiators: radiator
      show me all the windows: window
      lamps: lamp
    synonym:
      stove: cooker
      loo: toilet
      dresser: chest_of_drawers
      nightstand: bedside_table
      rucksack: backpack
      tub: bathtub
    attribute:
      the bunk bed: bunk bed
      the bed with the striped duvet: striped bed
      a black chair: black chair
      a white chest of drawers: {is: chest_of_drawers, not: wooden chest}
      the tall floor lamp: floor lamp
      the big grey dining table: dining table
    use:
      somewhere to wash my hands: [sink, washbasin, bathroom]
      something to cook on: cooker
      I want to watch the news: television
      something to read: {is: bookcase, not: empty bookcase}
      something to protect my head: helmet
      where can I hang up my shirts: wardrobe
    relation:
      the chair in the kitchen: {is: chair, in: kitchen}
      the armchair in the living room: {is: armchair, in: living_room}
      the lamp on the desk: {is: lamp, on_top_of: table}
      the toilet next to the shower: {is: toilet, next_to: shower}
      the chest of drawers under the TV: {is: chest_of_drawers, under: television}
      the stool nearest to the sofa: {is: stool, nearest: sofa}
      the bathroom with the bathtub: {is: bathroom, with: bathtub}
    count:
      how many beds does this house have?: bed
      number of toilets: toilet
      count the armchairs: armchair
      find three beds: {is: bed, count: 3}
      how many chairs are in the kitchen?: {is: chair, in: kitchen}
      How many bedrooms are there?: bedroom
    sequence:
      find the shower, then the sofa: shower
      TV first, then the washing machine: television
      go to the kitchen and afterwards to a bedroom: kitchen
      look for the fire extinguisher, and once you have it, find the exit sign: fire_extinguisher
      find a toilet after you've found the rocking horse: rocking_horse
      the bunk bed and then the bathtub: bunk bed
    chinese:
      马桶: toilet
      冰箱在哪儿: refrigerator
      请带我去厨房: kitchen
      可以睡觉的地方: [bed, sofa, bedroom]
      客厅里的扶手椅: {is: armchair, in: living_room}
      先找电视，再找床: television
    european:
      der Stuhl in der Küche: {is: chair, in: kitchen}
      où sont les toilettes ?: toilet
      busca el extintor: fire_extinguisher
      un letto a castello: bunk bed
      onde fica a máquina de lavar roupa?: washing_machine
      waar is het schaakbord: chessboard
      диван: sofa

# Things that are in none of these homes. A near miss names the label that it resembles.
absent:
  bananas: apples
  suitcase: backpack
  soccer ball: basketball
  coffee machine: blender
  vacuum cleaner: broom
  dartboard: chessboard
  mailbox: fire_hydrant
  screwdriver: hammer
  cowboy hat: helmet
  toy dinosaur: rocking_horse
  high heels: sneakers
  wine bottle: teapot
  baseball bat: tennis_racket
  toy airplane: toy_train
  motorcycle: tricycle
  microwave: cooker
  laptop: television
  urinal: toilet
  ceiling fan: lamp
  car:
  elephant:
  boat:
  traffic light:
  giraffe:
  person:
  umbrella:
  wall clock:
  printer:
  christmas tree:
  treadmill:
  sewing machine:
  globe:
  telescope:
  drum kit:
  watermelon:
  lawn mower:
  surfboard:
  hair dryer:
  pool table:
  tent:
  camera:
  parrot:
  scissors:
  shopping cart:
