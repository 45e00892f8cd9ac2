// Occupancy over time, and a timeline for each person. Only one page of people is in the document at a time.
const PAGE = 50;
let page = 0;

function showOccupancy() {
  const peak = Math.max(...data.occupancy, 1);
  const outline = data.occupancy.flatMap((count, k) => [[k, 60 - (58 * count) / peak], [k + 1, 60 - (58 * count) / peak]]);
  $("occupancy").append(makeShape("polygon", [[0, 60], ...outline, [data.occupancy.length, 60]]));
  $("occupancy").onclick = (event) => seek(timeUnder(event));
  $("from").textContent = timeText(firstSecond);
  $("peak").textContent = `people in view; the top is ${Number(peak.toFixed(1))}`;
  $("to").textContent = timeText(lastSecond);
}

function personRow(person) {
  const percent = (seconds) => `${(100 * seconds) / (lastSecond - firstSecond)}%`;
  const bars = person.spans.map(([from, to]) => {
    const bar = make("i", { title: `${timeText(from)} to ${timeText(to)}` });
    Object.assign(bar.style, { left: percent(from - firstSecond), width: percent(to - from), background: colourOf(person.id) });
    return bar;
  });
  const pictures = (person.thumbnails ?? []).filter((each) => each.image);
  const thumbnails = pictures.map(({ image, at }) => make("img", { src: image, alt: timeText(at), onclick: () => seek(at) }));
  const label = make("div", {}, make("b", {}, `${person.id} ${person.name}`), make("small", {}, timeText(person.seconds)));
  const track = make("div", { className: "track", onclick: (event) => seek(timeUnder(event)) }, ...bars);
  return make("li", {}, label, make("div", {}, ...thumbnails), track);
}

function showPeople(turn) {
  const wanted = $("search").value.trim().toLowerCase();
  const found = data.people.filter((each) => !wanted || `${each.id}` === wanted || each.name.toLowerCase().includes(wanted));
  const pages = Math.max(Math.ceil(found.length / PAGE), 1);
  page = turn ? page + turn : 0;
  $("people").replaceChildren(...found.slice(page * PAGE, (page + 1) * PAGE).map(personRow));
  $("page").textContent = `${page + 1} of ${pages}`;
  $("earlier").disabled = page === 0;
  $("later").disabled = page === pages - 1;
}

$("search").oninput = () => showPeople(0);
$("earlier").onclick = () => showPeople(-1);
$("later").onclick = () => showPeople(1);
showOccupancy();
showPeople(0);
