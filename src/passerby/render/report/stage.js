// The picture with its paths and heat map, and the lines and zones that are drawn on it.
let stage, drawing;

function showStage() {
  stage = data.stages[$("stage-choice").selectedIndex];
  stage.shapes ??= [];
  const [width, height] = stage.size;
  $("stage").style.aspectRatio = `${width} / ${height}`;
  $("shapes").setAttribute("viewBox", `0 0 ${width} ${height}`);
  $("backdrop").hidden = !stage.image;
  if (stage.image) $("backdrop").src = stage.image;
  $("heat").src = stage.heat;
  const scale = 1400 / Math.max(width, height);
  const pen = Object.assign($("paths"), { width: width * scale, height: height * scale }).getContext("2d");
  Object.assign(pen, { lineWidth: stage.paths.length > 300 ? 1 : 2.5, globalAlpha: stage.paths.length > 300 ? 0.35 : 0.9 });
  for (const [id, points] of stage.paths) {
    pen.beginPath();
    for (let k = 0; k < points.length; k += 2) pen.lineTo(points[k] * scale, points[k + 1] * scale);
    pen.strokeStyle = colourOf(id);
    pen.stroke();
  }
  startDrawing(null);
}

function showLayers() {
  $("paths").hidden = !$("show-paths").checked;
  $("heat").hidden = !$("show-heat").checked;
}

function startDrawing(kind) {
  drawing = kind && { kind, points: [] };
  for (const each of ["line", "zone"]) {
    $(`draw-${each}`).disabled = Boolean(stage.moves);
    $(`draw-${each}`).setAttribute("aria-pressed", each === kind);
  }
  $("shapes").classList.toggle("drawing", Boolean(kind));
  const hints = { line: "Click its two ends.", zone: "Click its corners, and then the first one again." };
  const idle = stage.shapes.length ? "Then: passerby count RUN --regions regions.json" : "";
  $("hint").textContent = stage.moves ? "This camera moves, so a line or zone would not stay on one place." : hints[kind] ?? idle;
  $("save-regions").disabled = !stage.shapes.length;
  $("regions").replaceChildren(...stage.shapes.map(regionRow));
  showShapes();
}

function regionRow(shape) {
  const remove = () => {
    stage.shapes.splice(stage.shapes.indexOf(shape), 1);
    startDrawing(null);
  };
  const name = make("input", { value: shape.name, ariaLabel: "Name", oninput: () => (shape.name = name.value) });
  return make("li", {}, name, " ", make("button", { onclick: remove }, "Remove"));
}

function showShapes(pointer) {
  const shapes = stage.shapes.map((shape) => makeShape(shape.kind === "zone" ? "polygon" : "polyline", shape.points));
  if (drawing) shapes.push(makeShape("polyline", pointer ? [...drawing.points, pointer] : drawing.points));
  $("shapes").replaceChildren(...shapes);
}

function pointUnder(event) {
  const point = new DOMPoint(event.clientX, event.clientY).matrixTransform($("shapes").getScreenCTM().inverse());
  return [Math.round(point.x), Math.round(point.y)];
}

function addPoint(event) {
  if (!drawing) return;
  const [point, { kind, points }] = [pointUnder(event), drawing];
  const reach = (12 * stage.size[0]) / $("shapes").clientWidth;
  const isAt = (other) => other && Math.hypot(point[0] - other[0], point[1] - other[1]) < reach;
  const repeats = isAt(points[0]) || isAt(points.at(-1));
  if (!repeats) points.push(point);
  if (kind === "line" ? points.length < 2 : !repeats || points.length < 3) return showShapes();
  stage.shapes.push({ kind, points, name: `${kind} ${stage.shapes.filter((shape) => shape.kind === kind).length + 1}` });
  startDrawing(null);
}

function inUnits([x, y]) {
  if (!stage.metres) return [x, y];
  const { centre, pixelsPerMetre } = stage.metres;
  const offset = [x - stage.size[0] / 2, stage.size[1] / 2 - y];
  return offset.map((pixels, axis) => Number((centre[axis] + pixels / pixelsPerMetre).toFixed(3)));
}

function saveRegions() {
  const named = { line: new Map(), zone: new Map() };
  for (const { kind, name, points } of stage.shapes) {
    let unique = name.trim() || kind;
    while (named[kind].has(unique)) unique += "′";
    named[kind].set(unique, points.map(inUnits));
  }
  const place = stage.metres ? { ground: stage.ground } : stage.view ? { view: stage.view } : {};
  const [lines, zones] = [Object.fromEntries(named.line), Object.fromEntries(named.zone)];
  saveFile("regions.json", { kind: "regions", format_version: 1, ...place, lines, zones });
}

$("stage-choice").append(...data.stages.map((each) => make("option", {}, each.title)));
Object.assign($("stage-choice"), { hidden: data.stages.length < 2, onchange: showStage });
$("show-paths").onchange = $("show-heat").onchange = showLayers;
$("draw-line").onclick = () => startDrawing(drawing?.kind === "line" ? null : "line");
$("draw-zone").onclick = () => startDrawing(drawing?.kind === "zone" ? null : "zone");
$("save-regions").onclick = saveRegions;
$("shapes").onclick = addPoint;
$("shapes").onpointermove = (event) => drawing && showShapes(pointUnder(event));
showLayers();
showStage();
