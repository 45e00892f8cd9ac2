"use strict";
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const [firstSecond, lastSecond] = data.span;

// Children are appended as nodes or as text, so nothing from the data is ever read as HTML.
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function makeShape(tag, points) {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  shape.setAttribute("points", points.join(" "));
  return shape;
}

// The hue that the video gives this id.
const colourOf = (id) => `hsl(${((id * 0.618034) % 1) * 360} 90% 60%)`;

function timeText(seconds) {
  if (Math.abs(seconds) < 120) return `${seconds.toFixed(1)} s`;
  const [whole, two] = [Math.round(seconds), (n) => String(Math.floor(n)).padStart(2, "0")];
  return `${Math.floor(whole / 3600)}:${two((whole / 60) % 60)}:${two(whole % 60)}`;
}

function seek(seconds) {
  if (!$("video")) return;
  $("video").currentTime = Math.max(seconds - data.videoStart, 0);
  $("video").scrollIntoView({ block: "nearest" });
}

function timeUnder(event) {
  const bounds = event.currentTarget.getBoundingClientRect();
  return firstSecond + ((event.clientX - bounds.left) / bounds.width) * (lastSecond - firstSecond);
}

function saveFile(name, content) {
  const href = URL.createObjectURL(new Blob([JSON.stringify(content)], { type: "application/json" }));
  make("a", { href, download: name }).click();
}
