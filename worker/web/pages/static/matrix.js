// The arrow keys move between a matrix's cells.

import { on } from "./pages.js";

const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

const place = (link) => [link.closest("tr").rowIndex, link.closest("td").cellIndex];

on("keydown", ".matrix td a", (event, current) => {
  if (!STEPS[event.key] || event.altKey || event.metaKey) return;
  event.preventDefault();
  const links = [...current.closest("table").querySelectorAll("td a")];
  const [down, right] = STEPS[event.key];
  const [row, column] = place(current);
  // Go straight ahead if a cell is there, or else to the nearest on that side, so that all are in reach.
  const distance = (link) => {
    const [rows, columns] = [place(link)[0] - row, place(link)[1] - column];
    const ahead = rows * down + columns * right;
    return ahead > 0 ? ahead + links.length * Math.abs(down ? columns : rows) : Infinity;
  };
  const next = links.reduce((best, link) => (distance(link) < distance(best) ? link : best), current);
  current.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
});
