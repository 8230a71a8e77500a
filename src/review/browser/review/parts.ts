/** The address from which each part was last asked for. */
const requested = new WeakMap<Element, string>()

/** Fills each long part of the page when it is unfolded, and again when it changes while it is open. */
export function loadPartsOnOpening(): void {
  const loadOpen = () => {
    for (const part of document.querySelectorAll<HTMLElement>('details[open] > [data-part]')) void load(part)
  }
  document.addEventListener('toggle', loadOpen, true)
  document.addEventListener('tieoff:refreshed', loadOpen)
}

async function load({ dataset: { part: address }, firstElementChild: place }: HTMLElement): Promise<void> {
  if (!address || !place || requested.get(place) === address) return
  requested.set(place, address)
  const source = await fetch(address)
    .then((response) => (response.ok ? response.text() : undefined))
    .catch(() => undefined)
  if (requested.get(place) !== address) return
  if (source === undefined) requested.delete(place)
  place.innerHTML = source ?? '<p class="quiet">This could not be loaded. Fold and unfold it to try again.</p>'
}
