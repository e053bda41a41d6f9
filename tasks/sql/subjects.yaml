# Subject areas for sql/Query-v0. Each has three tables: groups, their members, and the members'
# events. `noun` is singular and plural; a number is [column, low, high, step].
company:
  group: {noun: [department, departments], suffixes: [Unit, Office, Lab], category: [site, Leeds, Porto, Graz, Lyon], number: [budget, 50000, 400000, 5000]}
  member: {noun: [employee, employees], category: [role, analyst, designer, engineer, manager, technician], number: [salary, 2500, 7000, 100], optional: [bonus, 50, 900, 25], date: hire_date}
  event: {noun: [expense, expenses], category: [purpose, travel, meals, training, equipment], number: [amount, 10, 600, 10], date: claim_date}
library:
  group: {noun: [publisher, publishers], suffixes: [Press, Books, House], category: [country, Canada, Ireland, Japan, Kenya], number: [staff_size, 5, 200, 5]}
  member: {noun: [book, books], suffixes: [Tales, Letters, Chronicle], category: [genre, history, mystery, poetry, science, travel], number: [page_count, 80, 720, 20], optional: [price, 4, 60, 0.5], date: release_date}
  event: {noun: [loan, loans], category: [branch, central, harbour, north, west], number: [duration, 1, 40, 1], date: loan_date}
shop:
  group: {noun: [supplier, suppliers], suffixes: [Trading, Goods, Supply], category: [region, north, south, east, west], number: [lead_time, 1, 30, 1]}
  member: {noun: [product, products], suffixes: [Basic, Plus, Pro], category: [category, garden, kitchen, office, sports, toys], number: [price, 5, 200, 5], optional: [weight, 1, 25, 0.25], date: launch_date}
  event: {noun: [sale, sales], category: [channel, online, phone, store], number: [quantity, 1, 30, 1], date: sale_date}
school:
  group: {noun: [school, schools], suffixes: [Academy, College, High], category: [district, coastal, hillside, old town, riverside], number: [capacity, 200, 1500, 50]}
  member: {noun: [student, students], category: [track, arts, business, languages, sciences], number: [age, 12, 19, 1], optional: [scholarship, 100, 2000, 50], date: enrolment_date}
  event: {noun: [exam, exams], category: [subject, algebra, biology, geography, music], number: [score, 30, 100, 2], date: exam_date}
health:
  group: {noun: [clinic, clinics], suffixes: [Clinic, Practice, Centre], category: [city, Bergen, Cork, Ghent, Turin], number: [bed_count, 10, 150, 5]}
  member: {noun: [patient, patients], category: [insurance, basic, family, premium, student], number: [age, 18, 90, 1], optional: [weight, 45, 120, 0.5], date: registration_date}
  event: {noun: [visit, visits], category: [reason, checkup, injury, therapy, vaccination], number: [fee, 20, 400, 10], date: visit_date}
music:
  group: {noun: [label, labels], suffixes: [Records, Sound, Music], category: [country, Brazil, Ghana, Korea, Sweden], number: [staff_size, 2, 80, 2]}
  member: {noun: [artist, artists], category: [genre, blues, folk, jazz, pop, techno], number: [follower_count, 1000, 90000, 1000], optional: [rating, 1, 5, 0.25], date: debut_date}
  event: {noun: [concert, concerts], category: [venue, arena, club, festival, theatre], number: [attendance, 100, 5000, 100], date: concert_date}
sport:
  group: {noun: [team, teams], suffixes: [United, Rovers, Athletic], category: [league, amateur, national, regional], number: [stadium_capacity, 2000, 60000, 1000]}
  member: {noun: [player, players], category: [position, defender, forward, keeper, midfielder], number: [height, 160, 205, 1], optional: [transfer_fee, 5000, 90000, 2500], date: signing_date}
  event: {noun: [appearance, appearances], category: [competition, cup, friendly, playoff, season], number: [playing_time, 5, 90, 5], date: match_date}
shipping:
  group: {noun: [port, ports], suffixes: [Harbour, Quay, Docks], category: [coast, Adriatic, Atlantic, Baltic, Pacific], number: [berth_count, 2, 40, 1]}
  member: {noun: [ship, ships], suffixes: [Star, Spirit, Trader], category: [class, carrier, ferry, tanker, trawler], number: [tonnage, 500, 40000, 500], optional: [top_speed, 8, 30, 0.5], date: launch_date}
  event: {noun: [voyage, voyages], category: [cargo, fuel, grain, steel, timber], number: [distance, 50, 3000, 50], date: departure_date}
