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
      My call starts in five minutes and I can't see my headphones anywhere: headphones
      The landlord mentioned a dishwasher. Whereabouts is it?: dishwasher
      pls locate my briefcase, im late: briefcase
      Would you mind checking where that old barrel ended up?: barrel
    plural:
      wall lights: wall light
      point out the heaters, I have to bleed them: radiator
      the kitchen chairs: {is: chair, in: kitchen}
      all my bookshelves and the TV stand: [bookcase, tv_stand]
    synonym:
      looking glass: mirror
      attaché case: briefcase
      kitchenette: kitchen
      media console: tv_stand
    attribute:
      a cone shaped white light: wall light
      the tall window: tall window
      lamp with a cream shade and a wooden base: shaded lamp
    use:
      I want to listen to music without waking anyone: headphones
      where could I bake a tray of cookies: [cooker, kitchen]
      what would show people the way out in an emergency?: [exit_sign, door]
      worn out, need to lie down for a bit: [bed, bedroom]
    relation:
      radiator in the bathroom: {is: radiator, in: bathroom}
      the window above the kitchen sink: {is: window, nearest: sink}
      Which cupboard is right next to the fridge?: {is: kitchen_cabinet, nearest: refrigerator}
      the chair closest to the traffic cone: {is: chair, nearest: traffic_cone}
    count:
      How many radiators would I need to paint in total?: radiator
      is there one guitar here or more than one: guitar
      number of windows in the kitchen?: {is: window, in: kitchen}
      pick out three lights for me: {is: lamp, count: 3}
    sequence:
      Dog first, cake second: dog
      swing by the washing machine and then head for the bedroom: washing_machine
      Once you've located the headphones, move on to the toaster.: headphones
      1. cactus 2. mirror 3. fridge: cactus
    chinese:
      狗狗跑哪儿去了？: dog
      洗碗机: dishwasher
      我想照照镜子: mirror
      卧室里的暖气片在哪: {is: radiator, in: bedroom}
    european:
      Où est passé mon ours en peluche ?: teddy_bear
      Zeig mir bitte den Herd: cooker
      necesito encontrar la tarta de cumpleaños: birthday_cake
      gdzie jest zmywarka?: dishwasher
  apartment-3bed:
    sentence:
      Someone's going to trip over that skateboard. Where's it lying?: skateboard
      Emma won't go to sleep without her teddy bear, please find it: teddy_bear
      I can hear a radio playing but can't tell where it is: radio
      new here, which way to the living room: living_room
      Got a mirror anywhere in this apartment?: mirror
      The engineer is here to fix the cooker, lead the way: cooker
    plural:
      musical instruments: [piano, guitar]
      Show me the tables, all of them: table
      ceiling lights: pendant light
      where r the bathroom sinks: washbasin
      I need to see every bedroom window: {is: window, in: bedroom}
      the kids' beds: [bunk bed, purple bed]
    synonym:
      commode: [toilet, chest_of_drawers]
      icebox: refrigerator
      bouquet: flowers
      sitting room: living_room
      headset: headphones
      armoire: wardrobe
    attribute:
      white bunk beds with blue mattresses: bunk bed
      a chair with a blue cushion: dining chair
      the wardrobe made of light wood: {is: wardrobe, not: white wardrobe}
      small square table: children's table
      a lamp with a speckled grey stem and a fabric shade: {is: lamp, in: {is: bedroom, with: striped bed}}
      the double bed with the wooden headboard: striped bed
    use:
      Where can six of us sit down to dinner?: dining table
      I'd like to practise my Chopin: piano
      my uncle can't walk far, is there something we can push him around in: wheelchair
      I've got a pile of folded socks and t-shirts to put away: [chest_of_drawers, wardrobe, sliding_doors]
      where can I dry a damp towel: [radiator, railing]
      we want to put a film on tonight: television
    relation:
      the table the TV is standing on: {is: table, nearest: television}
      bookcase in the living room: {is: bookcase, in: living_room}
      the light over the dining table: {is: pendant light, nearest: dining table}
      the bed with the teddy on it: {is: bed, nearest: teddy_bear}
      Find the mat next to the bathtub: {is: carpet, nearest: bathtub}
      the chest of drawers closest to the piano: {is: chest_of_drawers, nearest: piano}
    count:
      How many chairs are round the dining table?: dining chair
      how many bathrooms has this flat got: bathroom
      Tell me how many rugs we own.: carpet
      find me 2 lamps: {is: lamp, count: 2}
      count the washbasins: washbasin
      how many fire extinguishers are there, it's for the insurance form: fire_extinguisher
    sequence:
      Pop over to the piano, then on to the dishwasher: piano
      get to the sofa first, the guitar can wait until after: sofa
      Find the toaster and then the briefcase, in that order.: toaster
      before you do the bathroom, have a look at the fish tank: aquarium
      "two stops: the bunk bed, then the washing machine": bunk bed
      traffic cone then radio then back to the sofa: traffic_cone
    chinese:
      麻烦看看轮椅停在哪儿: wheelchair
      孩子的滑板不见了，你去找找: skateboard
      双层床: bunk bed
      餐桌旁边的椅子: dining chair
      我饿了，想做点饭: [cooker, kitchen, refrigerator]
      先找鱼缸，然后再去看钢琴: aquarium
    european:
      Wie viele Betten gibt es in der Wohnung?: bed
      ¿has visto al perro?: dog
      portami in cucina: kitchen
      je cherche l'armoire blanche: white wardrobe
      waar staan de bloemen: flowers
      onde está a cama roxa?: purple bed
  house-attic:
    sentence:
      Could you head up to the attic for me?: attic
      The shower's leaking apparently. Show me where it is: shower
      wheres the front door, ive got a parcel coming: door
      I'm trying to track down the extractor hood: hood
      We have a rug somewhere that needs to go to the cleaners: carpet
      Hi! Do you know where the coffee table is?: coffee table
    plural:
      table lamps: {is: lamp, not: ceiling light}
      all the vases of flowers: flowers
      Where are the radiators on the ground floor?: {is: radiator, storey: downstairs}
      kitchen appliances: [cooker, dishwasher, refrigerator, hood, toaster, washing_machine]
      show me the living room armchairs: {is: armchair, in: living_room}
      desks and tables pls: table
    synonym:
      loft: attic
      cask: barrel
      range: cooker
      closet: {is: [wardrobe, sliding_doors], not: {is: wardrobe, in: living_room}}
      upstairs landing: corridor
      pooch: dog
    attribute:
      the black and white cabinet: black cupboard
      one of the white wardrobes: {is: wardrobe, storey: upstairs}
      a brown wooden cabinet with lots of drawers: {is: wardrobe, nearest: television}
      a low brown table with a shelf underneath: coffee table
      the pale yellow bedside cabinet with silver handles: {is: bedside_table, nearest: purple bed}
      the bed with the grey pillows: checked bed
      a dome-shaped white lamp: ceiling light
    use:
      How do I get up to the next floor?: stairs
      somewhere to sit and do my homework: {is: [table, black chair], not: coffee table}
      I really need to pee: {is: [toilet, bathroom], not: {with: bathtub}}
      where can I fill up my water bottle: [sink, washbasin, kitchen]
      something I can ride down to the park and do tricks on: skateboard
      my hands are freezing, anything warm to hold them against?: radiator
    relation:
      the armchair nearest the piano: {is: armchair, nearest: piano}
      window in the bathroom that has the shower: {is: window, in: {is: bathroom, with: shower}}
      the flowers on top of the piano: {is: flowers, nearest: piano}
      a bookcase upstairs: {is: bookcase, storey: upstairs}
      the cabinet underneath the television: {is: [wardrobe], nearest: television}
      the chair next to the purple bed: {is: chair, nearest: purple bed}
    count:
      how many benches have we got in the kitchen: {is: bench, in: kitchen}
      Count up the bedside tables for me: bedside_table
      I need three chairs for the guests: {is: [chair, armchair], count: 3}
      How many lamps are upstairs?: {is: lamp, storey: upstairs}
      how many dogs live here: dog
      find both of the blue chairs: {is: blue chair, count: 2}
    sequence:
      Start in the living room and work your way up to the attic: living_room
      find the barrel, and when you're finished there, the wheelchair: barrel
      I need the fire extinguisher checked first, then the cooker: fire_extinguisher
      go to the dishwasher, but find the teddy bear before that: teddy_bear
      guitar, then headphones: guitar
      First stop the coffee table. Next, the upstairs toilet.: coffee table
    chinese:
      去阁楼看看: attic
      我的公文包落在哪儿了？: briefcase
      客厅的茶几: coffee table
      这栋房子有几张床？: bed
      生日蛋糕放哪了: birthday_cake
      找一把蓝色的椅子: blue chair
    european:
      Ich suche die Sitzbank in der Küche: {is: bench, in: kitchen}
      va d'abord à l'aquarium, puis au piano: aquarium
      las plantas del salón: {is: plant, in: living_room}
      quante poltrone ci sono?: armchair
      где мои наушники?: headphones
      hitta brödrosten åt mig: toaster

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
