function reveal(id: string): void {
  const target = document.getElementById(id)
  for (let fold = target?.closest('details'); fold; fold = fold.parentElement?.closest('details')) fold.open = true
  target?.scrollIntoView()
}

/** A link to something that is folded away unfolds it. */
export function revealLinkTargets(): void {
  addEventListener('hashchange', () => reveal(location.hash.slice(1)))
  addEventListener('click', ({ target }) => {
    if (target instanceof Element && target.closest('a')?.getAttribute('href') === location.hash)
      reveal(location.hash.slice(1))
  })
  reveal(location.hash.slice(1))
}
