// Lets the long tables be searched and sorted. The page is complete without it.
for (const box of document.querySelectorAll(".long")) {
  const body = box.querySelector("tbody");
  const rows = [...body.rows];
  const search = box.querySelector("input");
  const order = new Intl.Collator(undefined, { numeric: true });

  search.hidden = rows.length <= 12;
  search.addEventListener("input", () => {
    const wanted = search.value.trim().toLowerCase();
    for (const row of rows) row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
  });

  for (const button of box.querySelectorAll("th button")) {
    button.addEventListener("click", () => {
      const head = button.parentElement;
      const sign = head.ariaSort === "ascending" ? -1 : 1;
      for (const other of head.parentElement.cells) other.ariaSort = null;
      head.ariaSort = sign > 0 ? "ascending" : "descending";
      const text = (row) => row.cells[head.cellIndex].textContent.replaceAll(",", "");
      rows.sort((one, other) => sign * order.compare(text(one), text(other)));
      body.replaceChildren(...rows);
    });
  }
}
