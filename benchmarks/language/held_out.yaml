# The held-out split, laid out as tuning.yaml. Do not read it, or its rows of results, while tuning.

named:
  apartment-3bed:
    purple bed: [bed, [6.1, -5.8, 0.3]]
    bunk bed: [bed, [10.9, -4.7, 0.9]]
    striped bed: [bed, [6.5, -1.5, 0.5]]
    black chair: [chair, [8.2, -7.0, 0.4], [8.4, -2.4, 0.4], [8.4, -0.6, 0.4]]
    wooden chest: [chest_of_drawers, [7.2, -5.1, 0.4]]
    white wardrobe: [wardrobe, [11.2, -6.8, 0.8]]
    oval table: [table, [4.1, -5.9, 0.4], [0.8, -1.0, 0.3]]
  house-attic:
    striped bed: [bed, [7.2, -0.9, 3.1]]
    purple bed: [bed, [1.1, -4.0, 2.9]]
    checked bed: [bed, [7.3, -4.7, 3.0]]
    blue chair: [chair, [5.6, -2.0, 2.9], [6.0, -2.5, 2.9]]
    black chair: [chair, [1.0, -5.4, 3.0]]
    long table: [table, [1.1, -1.2, 0.4]]
  studio:
    hanging lamp: [lamp, [5.7, -2.9, 2.2]]

requests:
  studio:
    sentence:
      Where is the toilet?: toilet
      would you mind finding the TV for me: television
      I need to get to the shower: shower
      fly over to the bed please: bed
    plural:
      chairs: chair
      bookshelves: bookcase
      kitchen cabinets: kitchen_cabinet
    synonym:
      WC: [toilet, bathroom]
      washer: washing_machine
      cupboard: [kitchen_cabinet, sliding_doors]
      night table: bedside_table
    attribute:
      the big lamp hanging from the ceiling: hanging lamp
    use:
      I'm tired and want to lie down: [bed, bedroom]
      somewhere to boil an egg: [cooker, kitchen]
      something that shows the way out in an emergency: exit_sign
      where do I brush my teeth?: [washbasin, sink, bathroom]
    relation:
      the lamp on the bedside table: {is: lamp, on_top_of: bedside_table}
      the sink in the bathroom: {is: [sink, washbasin], in: bathroom}
      a cabinet that's not in the kitchen: {is: [kitchen_cabinet, tv_stand, bedside_table], not: {in: kitchen}}
    count:
      how many chairs are there: chair
      How many TVs are in here?: television
      count the toilets: toilet
    sequence:
      the bed, then the toilet: bed
      check the stove first, and the shower after that: cooker
      Find the fire extinguisher. Then go to the TV.: fire_extinguisher
    chinese:
      电视机: television
      灭火器在哪里？: fire_extinguisher
      我想去卫生间: [bathroom, toilet]
      找一个书架: bookcase
    european:
      Finde das Bett: bed
      la douche: shower
      ¿dónde está el inodoro?: toilet
      где книжный шкаф?: bookcase
  apartment-3bed:
    sentence:
      Do you see a piano anywhere?: piano
      help me find my guitar: guitar
      The dog has run off again, where is he?: dog
      head to the living room: living_room
    plural:
      tables: table
      rugs: carpet
      every bed: bed
      dressers: chest_of_drawers
      bathrooms: bathroom
    synonym:
      settee: sofa
      fish tank: aquarium
      pylon: traffic_cone
      hob: cooker
    attribute:
      the purple bed: purple bed
      the bed with yellow and orange stripes: striped bed
      a black wooden chair: black chair
      the brown chest of drawers: wooden chest
      the white wardrobe: white wardrobe
      an oval table: oval table
    use:
      something to play music on: [piano, guitar, radio, headphones]
      somewhere to take a bath: [bathtub, bathroom]
      something for a child to cuddle: [teddy_bear, dog]
      where should I put the frozen peas?: refrigerator
    relation:
      the stool by the piano: {is: stool, next_to: piano}
      the table in the kitchen: {is: table, in: kitchen}
      the lamp on the chest of drawers: {is: lamp, on_top_of: chest_of_drawers}
      the bed closest to the toilet: {is: bed, nearest: toilet}
      the rug that is not in the living room: {is: carpet, not: {in: living_room}}
    count:
      How many beds are in this apartment?: bed
      count the chests of drawers: chest_of_drawers
      find both stools: stool
      show me four chairs: {is: [chair, armchair], count: 4}
      how many pianos are there?: piano
    sequence:
      piano, then sofa: piano
      start with the fridge, then look for a bed: refrigerator
      go to the bathtub, next the kitchen: bathtub
      find the wheelchair, followed by the front door: wheelchair
      before looking for the TV, find the toilet: toilet
    chinese:
      钢琴: piano
      我的吉他在哪儿？: guitar
      紫色的床: purple bed
      厨房里的桌子: {is: table, in: kitchen}
    european:
      Wo steht das Klavier?: piano
      le lit violet: purple bed
      cerca il divano: sofa
      a mesa da cozinha: {is: table, in: kitchen}
      zoek de hond: dog
  house-attic:
    sentence:
      Can you tell me where the stairs are?: stairs
      I can't find the birthday cake: birthday_cake
      let's see if there's a bathtub: bathtub
      Locate the fridge, thanks!: refrigerator
    plural:
      plants: [plant, cactus, flowers]
      the benches: bench
      any armchairs: armchair
      sinks: [sink, washbasin]
    synonym:
      staircase: stairs
      easy chair: armchair
      lavatory: [toilet, bathroom]
      cuddly toy: teddy_bear
    attribute:
      the checkered bed: checked bed
      a bed with a lilac blanket: purple bed
      a small blue chair: blue chair
      the black chair: black chair
      the long wooden dining table: long table
    use:
      a comfortable place to sit: [armchair, chair, bed, living_room]
      something that needs watering: [plant, flowers, cactus]
      something to make toast with: toaster
      a way to get to the next floor: stairs
    relation:
      the toilet upstairs: {is: toilet, storey: upstairs}
      the downstairs toilet: {is: toilet, storey: downstairs}
      a bookcase upstairs: {is: bookcase, storey: upstairs}
      the flowers on the chest of drawers: {is: flowers, on_top_of: chest_of_drawers}
      the armchair nearest the piano: {is: armchair, nearest: piano}
      a bed, not the purple one: {is: bed, not: purple bed}
    count:
      how many armchairs are in the living room?: {is: armchair, in: living_room}
      How many toilets does the house have?: toilet
      count the beds upstairs: {is: bed, storey: upstairs}
      I need two plants: {is: [plant, cactus, flowers], count: 2}
    sequence:
      first the piano, then a bed: piano
      find the shower and when you're done go to the kitchen: shower
      the upstairs toilet, then the stairs: {is: toilet, storey: upstairs}
      go to the TV after finding an armchair: armchair
    chinese:
      楼梯: stairs
      楼上的马桶: {is: toilet, storey: upstairs}
      可以坐的东西: [chair, armchair, stool, bench, wheelchair]
      先去找浴缸，然后去厨房: bathtub
    european:
      trouve-moi un fauteuil: armchair
      el baño de abajo: {is: [bathroom, toilet], storey: downstairs}
      dove sono le scale?: stairs
      encontre a banheira: bathtub
      кровать на втором этаже: {is: bed, storey: upstairs}

absent:
  cat: dog
  violin: guitar
  bird cage: aquarium
  trash can: barrel
  pizza: birthday_cake
  handbag: briefcase
  pineapple: cactus
  microphone: headphones
  record player: radio
  roller skates: skateboard
  ironing board: step_ladder
  doll: teddy_bear
  kettle: toaster
  wet floor sign: traffic_cone
  stroller: wheelchair
  bidet: toilet
  stop sign: exit_sign
  rocking chair: chair
  computer keyboard: television
  horse:
  tractor:
  zebra:
  airplane:
  bicycle:
  trumpet:
  wheelbarrow:
  dumbbell:
  pumpkin:
  chainsaw:
  snowman:
  kayak:
  typewriter:
  frying pan:
  hammock:
  golf clubs:
  telephone:
  sunglasses:
  watering can:
  penguin:
  trampoline:
  balloon:
  vending machine:
  power drill:
  skis:
