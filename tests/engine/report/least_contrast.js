// The lowest WCAG contrast ratio of any text on the page.
() => {
  const channels = colour =>
    colour.match(/[\d.]+/g).map((part, index) => (index > 2 || colour.startsWith("color") ? +part : part / 255));
  const luminance = rgb =>
    [0.2126, 0.7152, 0.0722].reduce((sum, weight, index) => sum + weight * ((rgb[index] + 0.055) / 1.055) ** 2.4, 0);
  const behind = node => {
    if (!node) return [1, 1, 1];
    const own = channels(getComputedStyle(node).backgroundColor), alpha = own[3] ?? 1;
    return behind(node.parentElement).map((under, index) => alpha * own[index] + (1 - alpha) * under);
  };
  const contrast = node => {
    const style = getComputedStyle(node);
    const both = [channels(node.tagName == "text" ? style.fill : style.color), behind(node)].map(luminance);
    return (Math.max(...both) + 0.05) / (Math.min(...both) + 0.05);
  };
  const holdsText = node => [...node.childNodes].some(child => child.nodeType == Node.TEXT_NODE && child.data.trim());
  return Math.min(...[...document.body.querySelectorAll("*")].filter(holdsText).map(contrast));
}
