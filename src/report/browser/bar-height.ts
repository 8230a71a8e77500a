/** The bar grows when its contents wrap, and what sticks or scrolls below it must follow. */
export function followBarHeight(): void {
  const bar = document.getElementById('bar')
  if (!bar) return
  new ResizeObserver(() => {
    const height = getComputedStyle(bar).position === 'sticky' ? bar.offsetHeight : 0
    // Setting it has the style of every element worked out again.
    if (getComputedStyle(bar).getPropertyValue('--sticky-top') !== `${height}px`)
      document.documentElement.style.setProperty('--sticky-top', `${height}px`)
  }).observe(bar)
}
