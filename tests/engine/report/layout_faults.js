// What a reader would trip over: sideways scrolling, labels that collide or are too small, marks off their chart.
() => {
  const faults = [];
  const width = document.documentElement.clientWidth;
  const MARK_RADIUS = 9, LEADING = 3;
  const collide = (a, b) =>
    a.left < b.right && b.left < a.right && a.top + LEADING < b.bottom && b.top + LEADING < a.bottom;
  const beyond = (box, frame) =>
    Math.max(frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom);

  if (document.documentElement.scrollWidth > width) faults.push("scrolls sideways");
  for (const chart of document.querySelectorAll(".plot > svg, .strip > svg")) {
    const labels = [...chart.querySelectorAll("text")].map(text => [text.textContent, text.getBoundingClientRect()]);
    labels.forEach(([words, box], index) => {
      if (box.height < 12) faults.push(`too small: ${words}`);
      if (box.left < 0 || box.right > width) faults.push(`off the page: ${words}`);
      for (const [other, otherBox] of labels.slice(index + 1))
        if (collide(box, otherBox)) faults.push(`${words} overlaps ${other}`);
    });
    for (const mark of chart.querySelectorAll("circle, polygon, .interval, .bar, .diamond"))
      if (beyond(mark.getBoundingClientRect(), chart.getBoundingClientRect()) > MARK_RADIUS)
        faults.push(`outside its chart: ${mark.outerHTML}`);
  }
  return faults;
}
