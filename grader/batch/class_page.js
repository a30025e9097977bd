// Students' text is only ever copied as textContent, or parsed with the markup that escaped it.
/* global startMarking */

const element = (id) => document.getElementById(id);
const table = element("grades");
const rows = [...table.tBodies[0].rows];
const [STUDENT, EXERCISE, STATUS, SCORE, HANDED_IN, NOTES] = [0, 1, 2, 3, 4, 5];
const cell = (row, column) => row.cells[column].textContent.trim();
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const describe = (row) => ({ student: cell(row, STUDENT), exercise: cell(row, EXERCISE) });
const searchTexts = new Map();
const collator = new Intl.Collator(undefined, { numeric: true });
const STEP = Number(element("more").dataset.step);
let matching = rows;
let limit = STEP;
let chosenBin = "";
let openRow = null;

function searchText(row) {
  if (!searchTexts.has(row))
    searchTexts.set(row, fold([...row.cells].map((each) => each.textContent).join(" ") + " " + row.dataset.person));
  return searchTexts.get(row);
}

// Only the first of the matching rows are shown, since laying out thousands takes seconds.
function filter() {
  const words = fold(element("search").value).split(/\s+/).filter(Boolean);
  const exercise = element("exercise").value;
  const status = element("status").value;
  matching = rows.filter(
    (row) =>
      (exercise === "" || cell(row, EXERCISE) === exercise) &&
      (status === "" || row.dataset.status === status) &&
      (chosenBin === "" || row.dataset.bin === chosenBin) &&
      words.every((word) => searchText(row).includes(word)),
  );
  const shown = new Set(matching.slice(0, limit));
  for (const row of rows) if (row.hidden === shown.has(row)) row.hidden = !row.hidden;
  element("count").textContent = `${matching.length} of ${rows.length}`;
  element("clear").hidden = matching.length === rows.length;
  element("more").hidden = matching.length <= limit;
}

function choose({ exercise = "", status = "", bin = "" }) {
  element("search").value = "";
  element("exercise").value = exercise;
  element("status").value = status;
  chosenBin = bin;
  filter();
  element("submissions").scrollIntoView();
}

function sortBy(heading) {
  const column = heading.cellIndex;
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const compare = column === SCORE ? (a, b) => a - b : collator.compare;
  const keys = new Map(rows.map((row) => [row, column === SCORE ? Number(row.cells[SCORE].dataset.order) : cell(row, column)]));
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  rows.sort((a, b) => direction * compare(keys.get(a), keys.get(b)));
  table.tBodies[0].replaceChildren();
  for (const row of rows) table.tBodies[0].append(row);
  filter();
}

function neighbour(step, isWanted = () => true) {
  const listed = matching.includes(openRow) ? matching : rows;
  let at = listed.indexOf(openRow) + step;
  while (listed[at] && !isWanted(listed[at])) at += step;
  return listed[at];
}

function goTo(row) {
  if (!row) return false;
  location.hash = row.id.slice("row-".length);
  showDetail();
  return true;
}

const showMarks = startMarking(rows, describe, (isWanted) => goTo(neighbour(1, isWanted)), goTo);

// The address names the open submission, so that Back closes it and a link can point to it.
function showDetail() {
  const dialog = element("detail");
  openRow = element(`row-${location.hash.slice(1)}`);
  if (!openRow) return dialog.close();
  const detail = document.createElement("template");
  if (openRow.dataset.result) detail.innerHTML = element(openRow.dataset.result).textContent;
  const [result = "", sources = ""] = detail.content.children;
  const about = [cell(openRow, EXERCISE), cell(openRow, HANDED_IN), openRow.dataset.file];
  element("who").textContent = cell(openRow, STUDENT);
  element("what").textContent = about.filter(Boolean).join(" · ");
  element("score").textContent = (openRow.dataset.status !== "missing" && cell(openRow, SCORE)) || cell(openRow, STATUS);
  element("score").className = `score ${openRow.cells[STATUS].className}`;
  element("notes").textContent = cell(openRow, NOTES);
  element("notes").hidden = cell(openRow, NOTES) === "";
  element("result").replaceChildren(result);
  element("sources").replaceChildren(sources);
  element("previous").disabled = !neighbour(-1);
  element("next").disabled = !neighbour(1);
  showMarks(openRow);
  if (!dialog.open) dialog.showModal();
  return dialog.scrollTo(0, 0);
}

for (const id of ["search", "exercise", "status"]) element(id).addEventListener("input", filter);
for (const button of document.querySelectorAll(".tiles button, .histogram button, #clear"))
  button.addEventListener("click", () => choose(button.dataset));
for (const heading of table.tHead.rows[0].cells) heading.addEventListener("click", () => sortBy(heading));
table.tBodies[0].addEventListener("click", (event) => goTo(event.target.closest("tr")));
element("previous").addEventListener("click", () => goTo(neighbour(-1)));
element("next").addEventListener("click", () => goTo(neighbour(1)));
element("close").addEventListener("click", () => element("detail").close());
element("detail").addEventListener("close", () => {
  if (element("detail").open) return;
  openRow = null;
  if (location.hash) history.replaceState(null, "", location.href.split("#")[0]);
});
document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && element("detail").open && !event.altKey && !event.metaKey && !event.target.matches("input, select"))
    goTo(neighbour(step));
});
element("more").addEventListener("click", () => {
  limit += STEP;
  filter();
});
window.addEventListener("hashchange", () => element(`row-${location.hash.slice(1)}`) !== openRow && showDetail());

table.classList.toggle("undated", rows.every((row) => cell(row, HANDED_IN) === ""));
element("exercise").hidden = element("exercise").options.length <= 2;
filter();
showDetail();
