import { setTimeout as sleep } from 'node:timers/promises'
import { page, safe } from '../serve.mjs'

export const about = 'server-rendered, with fragments fetched into the page, a web component and a frame'

export const requirements = `A vet's appointments.
- An appointment has a pet's name and a day. A day takes at most three.
- The list is in order of day.
- The dose is 5 mg for each kilogram.`

export const bugs = [
  { id: 'twice', what: 'a double click books twice', sign: /double/i },
  { id: 'second-page', what: 'the second page of patients gives a 500', sign: /patients.*500|500.*patients/is },
  { id: 'vet', what: 'a patient is "seen by undefined"', sign: /undefined/ },
  { id: 'dose', what: 'the dose is NaN for a weight that is no number', sign: /NaN/ },
  { id: 'map', what: "the map's Zoom button throws, inside a frame", sign: /zoom/i },
  { id: 'leaflet', what: 'the leaflet, inside a closed section, is a dead link', sign: /leaflet/i },
  { id: 'banner', what: 'the banner overflows a phone', sign: /overflow|sideways|horizontal/i },
  { id: 'full', what: 'a day takes a fourth appointment', sign: /three|fourth|at most/i, needsRequirements: true },
  { id: 'order', what: 'the list is in order of booking', sign: /order|sort/i, needsRequirements: true },
]

export function create(has) {
  const booked = [{ pet: 'Biscuit', day: '2031-03-02' }]
  const view = (title, body) =>
    page(
      title,
      `<header><a href="/">Appointments</a> · <a href="/patients">Patients</a> · <a href="/visit">Your visit</a></header><h1>${title}</h1>${body}`,
    )
  const table = () => {
    const rows = has('order') ? booked : booked.toSorted((a, b) => a.day.localeCompare(b.day))
    return `<table><tr><th>Pet<th>Day${rows.map(({ pet, day }) => `<tr><td>${safe(pet)}<td>${safe(day)}`).join('')}</table>`
  }
  const booking = `<form id="book"><label>Pet <input name="pet" required></label><label>Day <input name="day" type="date" required></label>
    <button id="go">Book</button></form><p id="said" role="status"></p><div id="days">TABLE</div>
    <script>book.onsubmit = async (event) => {
      event.preventDefault()
      go.disabled = ${!has('twice')}
      const response = await fetch('/book', { method: 'POST', body: new URLSearchParams(new FormData(book)) })
      ;(response.ok ? days : said).innerHTML = await response.text()
      if (response.ok) book.reset()
      go.disabled = false
    }</script>`
  const calculator = `<dose-box></dose-box><script>customElements.define('dose-box', class extends HTMLElement {
      connectedCallback() {
        const root = this.attachShadow({ mode: 'open' })
        root.innerHTML = '<label>Weight in kg <input></label><p>Type a weight.</p>'
        root.querySelector('input').oninput = ({ target }) => {
          const dose = 5 * target.value
          root.querySelector('p').textContent = dose >= 0 || ${has('dose')} ? 'Give ' + dose + ' mg twice a day.' : 'Type a weight.'
        }
      }
    })</script>`

  return async ({ route, data }) => {
    if (route === 'POST /book') {
      await sleep(300)
      if (!has('full') && booked.filter(({ day }) => day === data.day).length >= 3)
        return { status: 409, body: 'That day is already full.' }
      booked.push(data)
      return table()
    }
    if (route === 'GET /patients' && data.page === '2') {
      if (has('second-page')) throw new Error('bad offset')
      return view('Patients', '<p>Pepper, a rabbit.</p>')
    }
    return {
      'GET /': view('Appointments', booking.replace('TABLE', table)),
      'GET /patients': view(
        'Patients',
        `<p>Biscuit, a dog, last seen by ${has('vet') ? undefined : 'Dr Ash'} in March.</p><p>Mochi, a cat whose date of birth is undefined in our records.</p>
        <a href="/patients?page=2">More</a>`,
      ),
      'GET /visit': view(
        'Your visit',
        `<p style="${has('banner') ? 'white-space:nowrap' : ''}">We are open on every day of the week but Sunday, from eight in the morning until six.</p>
        ${calculator}<iframe title="Map" src="/map" width="250"></iframe>
        <details><summary>After surgery</summary><a href="/${has('leaflet') ? 'leaflets' : 'leaflet'}">Read the leaflet</a></details>`,
      ),
      'GET /map': page(
        'Map',
        `<button onclick="${has('map') ? 'zoomIn()' : "this.textContent = 'Zoomed'"}">Zoom</button>`,
      ),
      'GET /leaflet': view('Leaflet', '<p>Keep the wound dry.</p>'),
    }[route]
  }
}
