# Fresh blind requests and absent things. All are model-written and model-labelled; truth.py explains the specs.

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
      I can't remember where I put the guitar down: guitar
      Plumber here. Can you point me to the toilet?: toilet
      did we leave a traffic cone in here last night lol: traffic_cone
      Help me find the birthday cake before the guests arrive: birthday_cake
      does this place come with a toaster: toaster
    plural:
      kitchen cupboards: {is: kitchen_cabinet, in: kitchen}
      show me your doors: [door, sliding_doors]
      every pipe you can see: pipe
      Where are the pets?: [dog, aquarium]
    synonym:
      fish tank: aquarium
      hallway: corridor
      clothes washer: washing_machine
      stuffed animal: teddy_bear
      hob: cooker
    attribute:
      the white lamp that hangs from the ceiling: hanging lamp
      little black spotlight: {is: lamp, not: [wall light, shaded lamp, hanging lamp]}
    use:
      I've got two slices of bread I want browned: toaster
      where can I rinse off after my run: [shower, bathroom]
      need to check if my tie is straight: mirror
      something to strum: guitar
      Where can I make some ice cubes?: [refrigerator, kitchen]
    relation:
      the lamp beside the bed: {is: lamp, on_top_of: bedside_table}
      the chair nearest the washing machine: {is: chair, nearest: washing_machine}
      the light in the hall: {is: lamp, in: corridor}
      which window is closest to the TV?: {is: window, nearest: television}
    count:
      how many chairs come with the studio?: chair
      Count the TVs please: television
      how many lamps in the bedroom: {is: lamp, in: bedroom}
      I need two windows, any two: {is: window, count: 2}
    sequence:
      Fridge first. Then the shower.: refrigerator
      find the teddy and after that go to the bed: teddy_bear
      can you check the cooker and then look for my skateboard: cooker
      Go to the TV once you've been to the bathroom: bathroom
      radio -> guitar -> front door: radio
    chinese:
      我的吉他在哪儿啊: guitar
      帮忙找找烤面包机: toaster
      我想洗个澡，去哪里？: [shower, bathroom]
      书架: bookcase
      厨房的窗户: {is: window, in: kitchen}
    european:
      Kannst du meine Kopfhörer suchen?: headphones
      montre-moi la douche: shower
      ¿Dónde está la pecera?: aquarium
      dove ho lasciato la chitarra: guitar
      var är brandsläckaren?: fire_extinguisher
  apartment-3bed:
    sentence:
      The movers are coming at three for the armchair, where is it?: armchair
      can u find the toaster: toaster
      I'd love a look at the bathtub if there is one.: bathtub
      Any idea where the dog has got to?: dog
      Fly over to the dining table for me: dining table
      my son says he left his guitar lying around somewhere: guitar
    plural:
      dining chairs: dining chair
      Find all the rugs: carpet
      list the toys for me: [teddy_bear, skateboard]
      any nightstands around?: bedside_table
      reading lamps: {is: lamp, in: bedroom}
      TVs and radios: [television, radio]
    synonym:
      settee: sofa
      lavatory: [toilet, bathroom]
      easy chair: armchair
      keg: barrel
      road pylon: traffic_cone
      succulent: cactus
    attribute:
      the bed with the lilac blanket: purple bed
      a dark wood oval table: oval table
      brown wooden drawers: wooden chest
      big white wardrobe: white wardrobe
      the chair with a black frame and a tan seat: black chair
      black gooseneck lamp: {is: lamp, in: {is: bedroom, with: [purple bed, bunk bed]}, not: {is: lamp, in: {is: bedroom, with: bunk bed}, nearest: {is: radiator, in: {is: bedroom, with: bunk bed}}}}
      the small grey chairs: {is: chair, not: [dining chair, black chair]}
    use:
      I want a long hot soak: {is: [bathtub, bathroom], not: {with: toilet}}
      where do the dirty plates go: [dishwasher, sink, kitchen]
      somewhere to keep a goldfish: aquarium
      something for a toddler to cuddle at bedtime: teddy_bear
      I need something to carry my paperwork in: briefcase
      where can I put these novels away: [bookcase, shelf]
    relation:
      the stool in front of the piano: {is: stool, nearest: piano}
      the chair at the desk: {is: chair, nearest: desk}
      the bedroom the wheelchair is in: {is: bedroom, with: wheelchair}
      rug by the sofa: {is: carpet, nearest: sofa}
      the table with the radio on it: {is: table, nearest: radio}
      kitchen radiator: {is: radiator, in: kitchen}
    count:
      How many wardrobes does the apartment have?: [wardrobe, sliding_doors]
      count the windows in the living room: {is: window, in: living_room}
      how many dressers r there: chest_of_drawers
      Give me a count of the pianos.: piano
      show me four chairs: {is: [chair, armchair], count: 4}
      how many vases of flowers should I be watering?: flowers
    sequence:
      Go to the front door, then come back to the kitchen.: door
      wheelchair first and the bathtub after: wheelchair
      I want to see the armchair, followed by the fridge: armchair
      Before looking for the cake, find the dog: dog
      start with the mirror, next the toilet, last the TV: mirror
    chinese:
      钢琴在哪个房间？: piano
      灭火器放在哪里了: fire_extinguisher
      请找到紫色的那张床: purple bed
      家里一共有几个书柜？: bookcase
      先去浴缸那边，然后去厨房: bathtub
      有没有看到我的耳机: headphones
    european:
      Wo steht das Klavier?: piano
      Tu peux trouver la baignoire ?: bathtub
      la mesa del comedor: dining table
      procura o meu skate, por favor: skateboard
      покажи, где зеркало: mirror
  house-attic:
    sentence:
      Is there a piano in this house, and if so where?: piano
      Grandad's asking for his wheelchair. Find it please: wheelchair
      show me where the stairs are: stairs
      i need to feed the fish, wheres the aquarium: aquarium
      Have you come across a cactus?: cactus
    plural:
      houseplants: [plant, cactus]
      Show me all the bathrooms.: bathroom
      the upstairs windows: {is: window, storey: upstairs}
      where are the kitchen units in this house: kitchen_cabinet
      roof beams: beam
      chairs and stools: [chair, armchair, stool]
    synonym:
      staircase: stairs
      WC: {is: [toilet, bathroom], not: {with: bathtub}}
      puppy: dog
      front room: living_room
      TV set: television
    attribute:
      the bed with the red and yellow bedspread: striped bed
      a wooden chair with a dark red seat: {is: chair, not: [blue chair, black chair]}
      the long table with white legs: long table
      a bookcase full of books: {is: bookcase, not: empty bookcase}
      the pale wooden table with splayed legs: children's table
      a nightstand with an open cubby under the drawer: {is: bedside_table, in: {is: bedroom, with: checked bed}}
      the reddish brown desk: {is: table, nearest: black chair}
    use:
      Where can I brush my teeth?: {is: [washbasin, sink, bathroom], not: {with: toilet}}
      I'd like to boil some pasta: [cooker, kitchen]
      something to tune in to the shipping forecast on: radio
      what can I use to mark off a parking space: traffic_cone
      something to stick candles in and sing happy birthday over: birthday_cake
    relation:
      the downstairs toilet: {is: toilet, storey: downstairs}
      the bed that has a briefcase on it: {is: bed, nearest: briefcase}
      flowers on the chest of drawers upstairs: {is: flowers, storey: upstairs}
      the table between the two benches: {is: table, next_to: bench}
      the radiator next to the front door: {is: radiator, nearest: door}
      the bedroom where the cake is: {is: bedroom, with: birthday_cake}
    count:
      How many chairs are there upstairs?: {is: chair, storey: upstairs}
      count the tables: table
      how many windows does the attic have: {is: window, in: attic}
      find two sinks for me: {is: [sink, washbasin], count: 2}
      What's the total number of fridges?: refrigerator
      how many radiators are in the living room?: {is: radiator, in: living_room}
    sequence:
      Check the bathtub, then the washing machine downstairs: bathtub
      first the TV and when that's done the fridge: television
      look for the skateboard, then go to the kitchen: skateboard
      After you find the briefcase, meet me at the front door.: briefcase
      piano, then the stairs, and finally the shower: piano
      Leave the attic till last and do the kitchen first: kitchen
    chinese:
      楼梯在哪边: stairs
      帮我找一下泰迪熊: teddy_bear
      楼上的马桶: {is: toilet, storey: upstairs}
      收音机找不到了: radio
      带我去看看那盆仙人掌: cactus
    european:
      Bring mich ins Wohnzimmer: living_room
      la table basse du salon: coffee table
      ¿cuántas bañeras hay en la casa?: bathtub
      cerca la sedia a rotelle: wheelchair
      ik zoek de gitaar: guitar
      znajdź schody: stairs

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
