# The blind requests and absent things. All are model-written and model-labelled; truth.py explains the specs.

named:
  apartment-3bed:
    dining chair: [chair, [3.7, -6.4, 0.5], [3.6, -5.9, 0.5], [3.7, -5.3, 0.5], [4.5, -5.3, 0.5], [4.6, -5.9, 0.5], [4.5, -6.4, 0.5]]
    dining table: [table, [4.1, -5.9, 0.4]]
    children's table: [table, [9.3, -7.1, 0.2]]
    pendant light: [lamp, [4.1, -5.9, 2.1], [10.1, -1.4, 2.2]]
    desk: [table, [8.4, -7.0, 0.4]]
    purple bed: [bed, [6.1, -5.8, 0.3]]
    bunk bed: [bed, [10.9, -4.7, 0.9]]
    striped bed: [bed, [6.5, -1.5, 0.5]]
    black chair: [chair, [8.2, -7.0, 0.4], [8.4, -2.4, 0.4], [8.4, -0.6, 0.4]]
    wooden chest: [chest_of_drawers, [7.2, -5.1, 0.4]]
    white wardrobe: [wardrobe, [11.2, -6.8, 0.8]]
    oval table: [table, [4.1, -5.9, 0.4], [0.8, -1.0, 0.3]]
  house-attic:
    ceiling light: [lamp, [2.1, -2.7, 2.2], [6.5, -2.7, 2.2]]
    black cupboard: [wardrobe, [2.9, -0.7, 0.8]]
    coffee table: [table, [6.1, -2.7, 0.2]]
    children's table: [table, [6.1, -2.7, 2.8]]
    empty bookcase: [bookcase, [4.5, -1.0, 1.1]]
    striped bed: [bed, [7.2, -0.9, 3.1]]
    purple bed: [bed, [1.1, -4.0, 2.9]]
    checked bed: [bed, [7.3, -4.7, 3.0]]
    blue chair: [chair, [5.6, -2.0, 2.9], [6.0, -2.5, 2.9]]
    black chair: [chair, [1.0, -5.4, 3.0]]
    long table: [table, [1.1, -1.2, 0.4]]
  studio:
    wall light: [lamp, [0.6, -2.5, 1.8], [3.4, -3.3, 1.8], [3.3, -0.2, 1.8]]
    shaded lamp: [lamp, [4.8, -4.3, 0.7]]
    tall window: [window, [5.4, -1.2, 1.2]]
    hanging lamp: [lamp, [5.7, -2.9, 2.2]]

requests:
  studio:
    sentence:
      has anyone seen my skateboard: skateboard
      I'm here to fix the dishwasher, which way is it?: dishwasher
      pls find mirror: mirror
      My daughter lost her teddy bear and won't stop crying. Can you look?: teddy_bear
      Go and check on the aquarium.: aquarium
    plural:
      lights: lamp
      any mirrors?: mirror
      kitchen appliances: [cooker, dishwasher, refrigerator, toaster, washing_machine]
      heaters: radiator
    synonym:
      attaché case: briefcase
      cask: barrel
      icebox: refrigerator
      headset: headphones
      media console: tv_stand
    attribute:
      the cone-shaped wall light: wall light
      the big floor-length window: tall window
      small lamp with a shade: [shaded lamp, wall light]
    use:
      something to listen to a podcast without disturbing anyone: headphones
      someone's knocking, where do I go?: [door, corridor]
      something to age whisky in: barrel
      something to plug the PlayStation into: television
      where does the detergent go: [washing_machine, dishwasher]
      something to warn drivers about a pothole: traffic_cone
      I think I'm going to throw up: [toilet, bathroom, sink, washbasin]
    relation:
      that heater under the fire extinguisher: {is: radiator, nearest: fire_extinguisher}
      window above the kitchen sink: {is: window, nearest: sink}
      the cabinet over the toilet: {is: kitchen_cabinet, in: bathroom}
      the room where the dog is: {is: [bedroom, kitchen, bathroom, corridor], with: dog}
    count:
      how many radiators has this place got: radiator
      Is there one bookcase or more? Count them.: bookcase
      tell me the number of windows in the kitchen: {is: window, in: kitchen}
      how many dogs do you see: dog
    sequence:
      check the toaster and then the front door: toaster
      Start at the washing machine and finish at the bookcase.: washing_machine
      cactus first, dog second: cactus
      go to the mirror, but find my briefcase first: briefcase
    chinese:
      洗碗机在什么地方: dishwasher
      我的滑板不见了，帮我找找: skateboard
      镜子: mirror
      去看看狗在干嘛: dog
      卫生间里的暖气片: {is: radiator, in: bathroom}
    european:
      Wo ist der Kühlschrank?: refrigerator
      je cherche le grille-pain: toaster
      ¿has visto mi maletín?: briefcase
      lo specchio del bagno: {is: mirror, in: bathroom}
      gdzie jest pralka?: washing_machine
  apartment-3bed:
    sentence:
      where did I put my briefcase??: briefcase
      We need the wheelchair, could you see where it's been left: wheelchair
      Just show me the dishwasher: dishwasher
      i wonder if they have a radio: radio
      The inspector wants to see the fire extinguisher.: fire_extinguisher
      ok now go look for the cactus: cactus
    plural:
      radiators in the bedrooms: {is: radiator, in: bedroom}
      all of the washbasins: [washbasin, sink]
      musical instruments: [piano, guitar]
      vases of flowers: flowers
      show me the chairs you found: [chair, armchair]
    synonym:
      bureau: [chest_of_drawers, desk]
      armoire: wardrobe
      pooch: dog
      sitting room: living_room
      looking glass: mirror
    attribute:
      a white chair with a blue cushion: dining chair
      the grey dresser: {is: chest_of_drawers, not: wooden chest}
      a dome-shaped pendant light: pendant light
      the double bed: striped bed
      the little kids' table: children's table
      the bedroom with green walls: {is: bedroom, with: purple bed}
    use:
      grandma can't walk far, what can we take her out in?: wheelchair
      something to do kickflips on: skateboard
      somewhere to lay out a jigsaw puzzle: table
      something to serve for dessert: birthday_cake
      where can I put away the spare sheets?: [wardrobe, chest_of_drawers, sliding_doors]
      something to give my mum on Mother's Day: [flowers, cactus, plant, birthday_cake]
      somewhere to entertain visitors: [living_room, sofa, armchair, dining table]
      something soft underfoot: carpet
    relation:
      the table the TV is standing on: {is: table, under: television}
      bookcase in the living room: {is: bookcase, in: living_room}
      the bed with the teddy bear on it: {is: bed, nearest: teddy_bear}
      the light over the dining table: {is: lamp, nearest: dining table}
      the bathroom that has the washing machine: {is: bathroom, with: washing_machine}
      flowers in the bedroom: {is: flowers, in: bedroom}
      a chair near the fire extinguisher: {is: chair, nearest: fire_extinguisher}
    count:
      how many chairs are around the dining table?: dining chair
      How many rugs are there in total?: carpet
      find me 2 lamps: {is: lamp, count: 2}
      does the bathroom have one basin or two? count them: {is: [sink, washbasin], in: bathroom}
      how many guitars have we got: guitar
    sequence:
      Look for the skateboard. After that, the dishwasher.: skateboard
      1. washing machine 2. armchair 3. piano: washing_machine
      swing by the kitchen on your way to the bunk bed: kitchen
      find the radio and then the headphones please: radio
      once you've seen the aquarium, head over to the sofa: aquarium
      The barrel last, the bookcase first: bookcase
    chinese:
      轮椅放哪了？: wheelchair
      带我去客厅吧: living_room
      双层床: bunk bed
      床头柜在哪里: bedside_table
      先看看鱼缸，再去找沙发: aquarium
    european:
      Zeig mir bitte den Rollstuhl: wheelchair
      le tapis de la salle de bain: {is: carpet, in: bathroom}
      llévame a la cocina: kitchen
      cadê o ursinho de pelúcia?: teddy_bear
      где стиральная машина: washing_machine
  house-attic:
    sentence:
      Could you fly up to the attic?: attic
      I've misplaced my headphones again: headphones
      which way to the front door: door
      There should be a barrel somewhere in the house.: barrel
      hi, I'd like to see the shower please: shower
    plural:
      tables and desks: table
      wardrobes and closets: [wardrobe, sliding_doors]
      all the ceiling lights: ceiling light
      bedside lamps: {is: lamp, on_top_of: bedside_table}
      where are all the mirrors and windows: [mirror, window]
      potted plants in the kitchen: {is: plant, in: kitchen}
    synonym:
      loft: attic
      extractor fan: hood
      boombox: radio
      bouquet: flowers
      range: cooker
    attribute:
      the tall black cupboard: black cupboard
      the bed with the orange wooden headboard: striped bed
      low wooden coffee table: [coffee table, children's table]
      the white bookcase with nothing on it: empty bookcase
      the blue bedroom: {is: bedroom, with: striped bed}
      a single bed: purple bed
    use:
      something to get rid of cooking smells: [hood, window]
      somewhere to stash old junk out of the way: [attic, garage]
      who needs taking for a walk?: dog
      something to accompany the choir on: [piano, guitar]
      what do I turn down to save on the heating bill: radiator
      something a lawyer would take to work: briefcase
      something to keep burglars out: door
    relation:
      the flowers on top of the piano: {is: flowers, nearest: piano}
      stool at the kitchen table: {is: stool, in: kitchen}
      a window in the attic: {is: window, in: attic}
      the armchair closest to the plants: {is: armchair, nearest: {is: plant, in: living_room}}
      a sink on the ground floor: {is: [sink, washbasin], storey: downstairs}
      the bedroom with a bookcase in it: {is: bedroom, with: bookcase}
    count:
      benches - how many have we got?: bench
      Count the bookcases downstairs.: {is: bookcase, storey: downstairs}
      locate three radiators: {is: radiator, count: 3}
      how many bedside tables altogether?: bedside_table
      number of showers in the house: shower
      any two wardrobes will do: {is: [wardrobe, sliding_doors], count: 2}
    sequence:
      go see the benches, then up to the attic: bench
      "Two stops: the dishwasher, and afterwards the guitar": dishwasher
      before you do the bedrooms, have a look at the living room: living_room
      teddy bear then cake then dog: teddy_bear
      First the fire extinguisher please, and from there on to the stove: fire_extinguisher
    chinese:
      阁楼怎么走: attic
      生日蛋糕在哪: birthday_cake
      抽油烟机: hood
      黑白格子的那张床: checked bed
      找一下客厅的绿植: {is: plant, in: living_room}
    european:
      das Waschbecken im Obergeschoss: {is: [washbasin, sink], storey: upstairs}
      Où est passé le chien ?: dog
      primero el piano y luego la nevera: piano
      trova la torta di compleanno: birthday_cake
      waar staat de vaatwasser?: dishwasher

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
