for (const tree of document.querySelectorAll(".tree")) {
  const [query, onlyChanged] = tree.querySelectorAll("input");
  const nodes = tree.querySelector(".nodes");
  const filter = () => {
    const wanted = query.value.toLowerCase();
    let shown = 0;
    for (const node of nodes.children) {
      node.hidden =
        (onlyChanged.checked && !node.classList.contains("changed")) ||
        !node.textContent.toLowerCase().includes(wanted);
      shown += !node.hidden;
    }
    tree.querySelector("output").textContent = `${shown} of ${nodes.children.length}`;
  };
  tree.addEventListener("input", filter);
  tree.addEventListener("toggle", () => {
    filter();
    nodes.scrollTop = (nodes.querySelector(".changed")?.offsetTop ?? 0) - 60;
  });
}

// A link to a compile opens whatever hides it.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  let node = link && document.getElementById(link.hash.slice(1));
  for (; node; node = node.parentElement.closest("details")) node.open = true;
});
