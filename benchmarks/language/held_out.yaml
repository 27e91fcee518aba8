# Requests that were written blind, and absent things. All are model-written and model-labelled; truth.py explains the specs.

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
      Morning! I'm the cleaner, could you tell me where they keep the washing machine?: washing_machine
      is my skateboard still here or did jake take it: skateboard
      I've to do the monthly check on the fire extinguisher and I forget where it hangs: fire_extinguisher
      Lost the radio again. Have a look round for it, will you?: radio
    plural:
      I'm measuring up for blinds, so I need the windows: window
      bookshelves: bookcase
      sinks and basins: [sink, washbasin]
      what light fittings are there in the kitchen: {is: lamp, in: kitchen}
    synonym:
      washer: washing_machine
      flatscreen: television
      night table: bedside_table
      doggy: dog
    attribute:
      the big dome light on a cord: hanging lamp
      the small narrow window: {is: window, nearest: dishwasher}
      the wide window that goes right down to the floor: tall window
    use:
      these yoghurts will go off if I don't put them somewhere cool: refrigerator
      My hair's full of paint, where do I go to wash it out?: [shower, bathroom, washbasin]
      the bin's caught fire, what can I grab: fire_extinguisher
      a place to set up my laptop and get some work done: table
    relation:
      the heater closest to the dog: {is: radiator, nearest: dog}
      wall cupboard in the bathroom: {is: kitchen_cabinet, in: bathroom}
      the lamp that's on the nightstand: {is: lamp, on_top_of: bedside_table}
      Show me the light beside the mirror: {is: lamp, nearest: mirror}
    count:
      For the inventory, how many bookcases are there?: bookcase
      how many windows will I have to clean: window
      A friend's coming for lunch, find us a couple of chairs: {is: chair, count: 2}
      mirrors, how many?: mirror
    sequence:
      Look in on the fish tank and then carry on to the kitchen: aquarium
      do the toilet first and the dishwasher afterwards: toilet
      I want the briefcase, and once that's turned up, the front door: briefcase
      end up at the bed but stop at the fridge on the way: refrigerator
    chinese:
      洗衣机是在厨房还是卫生间？: washing_machine
      我那个毛绒小熊你见着没: teddy_bear
      有没有地方可以冰一下啤酒: refrigerator
      床头的台灯: shaded lamp
    european:
      Wo hängt hier der Feuerlöscher?: fire_extinguisher
      j'ai besoin de faire une lessive: washing_machine
      enséñame la ventana del dormitorio: {is: window, in: bedroom}
      Non trovo più le cuffie, mi aiuti?: headphones
  apartment-3bed:
    sentence:
      The tuner's just arrived and he wants to know where the piano is.: piano
      mum hid the birthday cake somewhere can you find it: birthday_cake
      Excuse me, is there a toilet I could use?: toilet
      I took my headphones off earlier and now they've vanished: headphones
      go see if the dog's ok: dog
      We're viewing the flat on Saturday and would like a peek at the kitchen beforehand: kitchen
    plural:
      Which radiators have you spotted?: radiator
      chests of drawers and wardrobes: [chest_of_drawers, wardrobe]
      all the beds, I'm changing the sheets today: bed
      the lights in the living room: {is: lamp, in: living_room}
      are there stools anywhere: stool
      Take me through the bedrooms: bedroom
    synonym:
      restroom: {is: [toilet, bathroom], not: {with: bathtub}}
      loveseat: sofa
      stovetop: cooker
      bedside cabinet: bedside_table
      wireless set: radio
      plushie: teddy_bear
    attribute:
      the bed with orange and yellow stripes: striped bed
      Where's the pine chest of drawers?: wooden chest
      one of the black chairs: black chair
      the pink bedroom: {is: bedroom, with: [striped bed, bunk bed]}
      the larger of the two blue rugs: {is: carpet, in: living_room}
      a white dresser with dark handles: {is: chest_of_drawers, not: wooden chest}
    use:
      The baby's covered in mud, where can I bathe her?: {is: [bathtub, bathroom], not: {with: toilet}}
      I just want to put my feet up somewhere comfy: [sofa, armchair, bed]
      need to do my makeup: mirror
      Where would I fry an egg?: [cooker, kitchen]
      what can I catch the football on: [television, radio]
      my gym kit stinks and needs a wash: washing_machine
    relation:
      the stool at the kitchen table, not the piano one: {is: stool, in: kitchen}
      lamp on top of the chest of drawers: {is: lamp, on_top_of: chest_of_drawers}
      Which bed is closest to the wheelchair?: {is: bed, nearest: wheelchair}
      the window by the washing machine: {is: window, nearest: washing_machine}
      the wardrobe that's in with the bunk beds: {is: wardrobe, in: {is: bedroom, with: bunk bed}}
      the vase of flowers in the lounge: {is: flowers, in: living_room}
    count:
      The listing says three bedrooms. How many do you make it?: bedroom
      how many tvs does it come with: television
      Can you tally up the bookcases?: bookcase
      I'm after two stools: {is: stool, count: 2}
      How many chairs have we got altogether, not counting armchairs or stools?: chair
      how many radiators are there in the bedrooms: {is: radiator, in: bedroom}
    sequence:
      First I need the fridge, and then show me the dining table: refrigerator
      find the skateboard then the teddy then come to the living room: skateboard
      When you've had a look at the cooker, go and find the dog.: cooker
      Head to the TV, but only after you've checked the front door: door
      bathtub, followed by the bunk beds please: bathtub
      Begin with the guitar and finish with the piano: guitar
    chinese:
      电视机在哪个屋？: television
      帮我数数有几张床: bed
      我想泡个热水澡: bathtub
      书桌上的那盏灯: {is: lamp, on_top_of: desk}
      先去厨房转一圈，再去找我的吉他: kitchen
      木头做的五斗柜: wooden chest
    european:
      Ich finde meine Aktentasche nicht, schau mal bitte nach: briefcase
      les lits superposés: bunk bed
      ¿Cuántas alfombras tenemos?: carpet
      vai prima al divano e poi alla lavatrice: sofa
      Cadê a torradeira?: toaster
      gdzie stoi wózek inwalidzki: wheelchair
  house-attic:
    sentence:
      My old guitar must be somewhere in this house, I haven't played it in years: guitar
      Delivery guy needs to see the fridge he's replacing: refrigerator
      can't find the dog anywhere!! help: dog
      Would you be so kind as to show me the bathtub, dear?: bathtub
      ok so where did the kids put the traffic cone: traffic_cone
      I'm house-sitting and was told to water a cactus. Where would that be?: cactus
    plural:
      toilets, upstairs and down: toilet
      Point me to all the plants that are in the living room: {is: plant, in: living_room}
      the benches pls: bench
      I'd like to see what beds there are: bed
      every bookshelf in the house: bookcase
      bedroom lamps: {is: lamp, in: bedroom}
    synonym:
      stairway: stairs
      cooker hood: hood
      fridge-freezer: refrigerator
      shower stall: shower
      family room: living_room
      earphones: headphones
    attribute:
      grey and white chequered bed: checked bed
      a little blue kids' chair: blue chair
      I'm looking for the purple single bed: purple bed
      the bare white shelving unit: empty bookcase
      the big wooden-topped table: long table
      that dark, almost black cupboard: black cupboard
      which bedroom has the peach walls: {is: bedroom, with: checked bed}
    use:
      Dinner's over, what do I load the dirty dishes into?: dishwasher
      somewhere cosy to curl up with a book: [armchair, bed]
      I've bought a new dress and don't want it getting creased, where can it hang?: {is: [wardrobe, sliding_doors], storey: upstairs}
      it's stuffy in here, what can I open for some air: [window, door]
      Where can my guests sleep tonight?: [bed, bedroom]
      is there anything I could play a tune on: [piano, guitar]
    relation:
      the stool that goes with the piano: {is: stool, nearest: piano}
      Which bed has the cactus on it?: {is: bed, nearest: cactus}
      the toilet on the same floor as the bedrooms: {is: toilet, storey: upstairs}
      the table where the headphones are: {is: table, under: headphones}
      kitchen window over the sink: {is: window, nearest: sink}
      the radiator nearest the bath: {is: radiator, in: {is: bathroom, with: bathtub}}
    count:
      we're a family of six, so how many loos?: toilet
      How many armchairs do the movers need to take?: armchair
      Count the windows in the lounge so I can order curtains: {is: window, in: living_room}
      get me any four radiators: {is: radiator, count: 4}
      Do we have two bookcases or three? Please count.: bookcase
      show me two of the beds: {is: bed, count: 2}
    sequence:
      Go to the washing machine. From there, up to the attic.: washing_machine
      cake first!! then the teddy bear: birthday_cake
      Find the radio after you've been to see the piano: piano
      I'd like to see the kitchen, then the living room, and lastly a bedroom: kitchen
      check the shower before you go looking for my briefcase: shower
      wheelchair and then the stairs, thanks: wheelchair
    chinese:
      奶奶的轮椅收到哪里去了: wheelchair
      楼下有厕所吗？: {is: [toilet, bathroom], storey: downstairs}
      冰箱: refrigerator
      客厅里一共有几把扶手椅: {is: armchair, in: living_room}
      看完洗碗机以后再去阁楼: dishwasher
      那张红黄条纹的床在哪儿: striped bed
    european:
      Flieg mal auf den Dachboden: attic
      Il y a combien de chambres dans cette maison ?: bedroom
      quiero darme una ducha: shower
      het paarse bed: purple bed
      Найди, пожалуйста, плюшевого мишку: teddy_bear
      onde ficam as escadas?: stairs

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
