// Answers to the doubtful links, and the user's own joins, cuts and names. Each points at boxes, not at ids.
const corrections = ["same", "different", "names"].flatMap((kind) =>
  (data.corrections[kind] ?? []).map((entry) => ({ kind, entry, text: `${kind}, from an earlier round: frame ${entry[0].frame}` })),
);

function showCorrections() {
  const row = (correction) => {
    const remove = () => {
      corrections.splice(corrections.indexOf(correction), 1);
      showCorrections();
    };
    return make("li", {}, correction.text, " ", make("button", { onclick: remove }, "Remove"));
  };
  $("corrections").replaceChildren(...corrections.map(row));
  $("save-corrections").disabled = !corrections.length;
  for (const button of $("doubts").querySelectorAll("button")) {
    button.setAttribute("aria-pressed", corrections.some((each) => each.doubt === button.doubt && each.kind === button.value));
  }
}

function doubtCard(doubt) {
  const [before, after] = doubt.ends;
  const figure = (end) => {
    const picture = end.image ? make("img", { src: end.image, alt: "" }) : "";
    return make("figure", { onclick: () => seek(end.time_s) }, picture, make("figcaption", {}, `id ${end.id} at ${timeText(end.time_s)}`));
  };
  const answer = (kind) => {
    const onclick = () => {
      const earlier = corrections.findIndex((each) => each.doubt === doubt);
      if (earlier >= 0) corrections.splice(earlier, 1);
      const text = `${kind}: id ${before.id} at ${timeText(before.time_s)} and id ${after.id} at ${timeText(after.time_s)}`;
      corrections.push({ kind, doubt, text, entry: [before.anchor, after.anchor] });
      showCorrections();
    };
    return make("button", { value: kind, doubt, onclick }, kind === "same" ? "Same" : "Different");
  };
  const verdict = make("p", {}, doubt.taken ? "Taken for one person" : "Taken for two people");
  const ends = make("div", { className: "ends" }, figure(before), figure(after));
  return make("div", { className: "doubt" }, verdict, ends, make("div", { className: "bar" }, answer("same"), answer("different")));
}

function marksOf(id) {
  const person = data.people.find((each) => each.id === Number(id));
  if (!person) throw new RangeError(`There is no id ${id}.`);
  return person.marks.map(([at, frame, box, view]) => ({ at, anchor: view ? { frame, box, view } : { frame, box } }));
}

function onForm(id, correctionOf) {
  $(id).onsubmit = (event) => {
    event.preventDefault();
    try {
      corrections.push(correctionOf(Object.fromEntries(new FormData($(id)))));
      $("complaint").textContent = "";
      $(id).reset();
      showCorrections();
    } catch (error) {
      $("complaint").textContent = error.message;
    }
  };
}

onForm("join", ({ one, other }) => {
  const [early, late] = [marksOf(one), marksOf(other)].sort((a, b) => a[0].at - b[0].at);
  const last = early.findLast((mark) => mark.at < late[0].at) ?? early[0];
  const first = late.find((mark) => mark.at > last.at) ?? late[0];
  return { kind: "same", entry: [last.anchor, first.anchor], text: `join ids ${one} and ${other}` };
});
onForm("cut", ({ one, at }) => {
  const [before, after] = [marksOf(one).findLast((mark) => mark.at < at), marksOf(one).find((mark) => mark.at >= at)];
  if (!before || !after) throw new RangeError(`Id ${one} is not in view on both sides of ${at} s.`);
  return { kind: "different", entry: [before.anchor, after.anchor], text: `cut id ${one} between ${before.at} and ${after.at} s` };
});
onForm("name", ({ one, text }) => {
  const marks = marksOf(one);
  return { kind: "names", entry: [marks[marks.length >> 1].anchor, text], text: `name id ${one}: ${text}` };
});

$("save-corrections").onclick = () => {
  const of = (kind) => corrections.filter((each) => each.kind === kind).map((each) => each.entry);
  saveFile("corrections.json", { kind: "corrections", format_version: 1, same: of("same"), different: of("different"), names: of("names") });
};
$("doubts-help").textContent = data.doubts.length ? "The least sure come first. Is the marked person the same in both pictures?" : "There are none.";
$("doubts").append(...data.doubts.map(doubtCard));
showCorrections();
