import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { page } from '../serve.mjs'

export const about = 'single-page with a slow API, a login and dialogs'
export const login = { user: 'robin', password: 'kestrel-on-a-wire' }

export const requirements = `A task board.
- A task has a title and a note. It can be edited, marked as done, and deleted after a question.
- The board says how many tasks are open.
- A title cannot be empty.
- The profile keeps a display name and whether to send a digest.`

export const bugs = [
  { id: 'double', what: 'a double click adds two tasks', sign: /double/i },
  { id: 'note-lost', what: "a new task's note is not saved", sign: /add.*(lost|reload)/is },
  { id: 'cancel-edit', what: 'cancelling an edit keeps it', sign: /cancel.*(keeps|edit)/is },
  { id: 'cancel-delete', what: 'cancelling a deletion deletes', sign: /cancel.*(remove|delete)/is },
  { id: 'done-lost', what: 'done is not saved', sign: /(tick|done|check).*reload/is },
  { id: 'export', what: 'Export throws after a moment', sign: /uncaught|exception|export/i },
  { id: 'owner', what: 'the team page shows [object Object]', sign: /object Object/ },
  { id: 'blank', what: 'the activity page is blank', sign: /blank/i },
  { id: 'digest', what: 'the digest setting is not saved', sign: /digest/i },
  { id: 'open-count', what: 'done tasks count as open', sign: /count|open tasks/i, needsRequirements: true },
  { id: 'empty-title', what: 'an empty title is accepted', sign: /empty/i, needsRequirements: true },
]

function client(bugs) {
  const has = (id) => bugs.includes(id)
  const $ = (selector) => document.querySelector(selector)
  const safe = (text) => String(text).replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`)
  const api = async (method, path, data) => {
    const response = await fetch(`/api/${path}`, {
      method,
      headers: data && { 'content-type': 'application/json' },
      body: JSON.stringify(data),
    })
    const answer = await response.json()
    $('#status').textContent = response.ok ? '' : answer.error
    return response.ok ? answer : undefined
  }
  let tasks = []

  function drawTasks() {
    $('#open').textContent = `${tasks.filter(({ done }) => has('open-count') || !done).length} open`
    $('#tasks').innerHTML = tasks
      .map(
        ({
          id,
          title,
          note,
          done,
        }) => `<li data-id="${id}"><input type="checkbox" aria-label="Done" ${done ? 'checked' : ''}>
          <b>${safe(title)}</b> ${safe(note)} <button name="edit">Edit</button> <button name="delete">Delete</button></li>`,
      )
      .join('')
  }

  function edit(task) {
    const dialog = $('dialog')
    dialog.innerHTML = `<form method="dialog"><label>New title <input name="title" required value="${safe(task.title)}"></label>
      <button>Save</button> <button type="button" id="cancel">Cancel</button></form>`
    const field = dialog.querySelector('input')
    $('#cancel').onclick = () => {
      if (has('cancel-edit')) task.title = field.value
      dialog.close()
      drawTasks()
    }
    dialog.firstChild.onsubmit = async () => {
      Object.assign(task, await api('PATCH', `tasks/${task.id}`, { title: field.value }))
      if ($('#tasks')) drawTasks()
    }
    dialog.showModal()
  }

  async function act({ target }) {
    const task = tasks.find(({ id }) => id === target.closest('li')?.dataset.id)
    if (target.name === 'edit') return edit(task)
    if (target.name === 'delete' && (confirm('Delete this task?') || has('cancel-delete'))) {
      await api('DELETE', `tasks/${task.id}`)
      tasks = tasks.filter((other) => other !== task)
    } else if (target.type === 'checkbox') {
      task.done = target.checked
      if (!has('done-lost')) await api('PATCH', `tasks/${task.id}`, { done: task.done })
    } else return
    if ($('#tasks')) drawTasks()
  }

  const views = {
    async '/'(show) {
      tasks = await api('GET', 'tasks')
      show(`<h1>Tasks</h1><p id="open"></p><form id="new"><label>Title <input name="title"></label><label>Note <textarea name="note"></textarea></label>
        <button>Add task</button></form><ul id="tasks"></ul><button id="export">Export</button> <button id="wipe">Delete all tasks</button>`)
      drawTasks()
      $('#tasks').onclick = act
      $('#wipe').onclick = () => api('DELETE', 'tasks').then(route)
      $('#export').onclick = () =>
        setTimeout(() => {
          $('#status').textContent = `Exported ${(has('export') ? null : tasks).length} tasks.`
        }, 1500)
      $('#new').onsubmit = async (event) => {
        event.preventDefault()
        const [form, data] = [event.target, Object.fromEntries(new FormData(event.target))]
        form.querySelector('button').disabled = !has('double')
        const task = await api('POST', 'tasks', data)
        form.querySelector('button').disabled = false
        if (!task || !form.isConnected) return
        tasks.push({ ...task, ...data })
        form.reset()
        drawTasks()
      }
    },
    async '/team'(show) {
      const team = await api('GET', 'team')
      show(
        `<h1>Team</h1><p>This board is looked after by ${has('owner') ? team.owner : team.owner.name} and two others.</p>`,
      )
    },
    async '/activity'(show) {
      if (has('blank')) document.body.replaceChildren()
      else show('<h1>Activity</h1><p>Nothing yet.</p>')
    },
    async '/profile'(show) {
      const { name, digest } = await api('GET', 'profile')
      show(`<h1>Profile</h1><form id="profile"><label>Display name <input name="name" value="${safe(name)}"></label>
        <label><input type="checkbox" name="digest" ${digest ? 'checked' : ''}> Send a digest</label><button>Save</button></form>`)
      $('#profile').onsubmit = async (event) => {
        event.preventDefault()
        const { name, digest } = event.target.elements
        if (await api('PUT', 'profile', { name: name.value, digest: digest.checked }))
          $('#status').textContent = 'Saved.'
      }
    },
  }

  function route() {
    $('main').textContent = 'Loading…'
    views[location.pathname]((html) => {
      $('main').innerHTML = html
    })
  }
  $('nav').onclick = (event) => {
    if (!views[event.target.pathname]) return
    event.preventDefault()
    history.pushState(null, '', event.target.href)
    route()
  }
  addEventListener('popstate', route)
  route()
}

export function create(has) {
  const sessions = new Set()
  let tasks = ['Water the plants', 'Book the hall'].map((title) => ({
    id: randomUUID(),
    title,
    note: 'Soon',
    done: false,
  }))
  const profile = { name: 'Robin', digest: false }
  const shell = page(
    'Board',
    `<nav><a href="/">Tasks</a><a href="/team">Team</a><a href="/activity">Activity</a><a href="/profile">Profile</a><a href="/logout">Log out</a></nav>
    <p id="status" role="status"></p><main></main><dialog></dialog>
    <script>(${client})(${JSON.stringify(bugs.map(({ id }) => id).filter(has))})</script>`,
  )
  const loginPage = (note = '') =>
    page(
      'Log in',
      `<h1>Log in</h1>${note}<form method="post" action="/login"><label>User <input name="user"></label>
      <label>Password <input name="password" type="password"></label><button>Log in</button></form>`,
    )
  const refuse = (status, error) => ({ status, json: { error } })

  function api(route, path, data) {
    const task = tasks.find(({ id }) => path === `/api/tasks/${id}`)
    if (route === 'GET /api/tasks') return { json: tasks }
    if (route === 'GET /api/team') return { json: { owner: { name: 'Robin' } } }
    if (route === 'GET /api/profile') return { json: profile }
    if (route === 'PUT /api/profile') {
      if (!data.name) return refuse(422, 'A name is required.')
      return { json: Object.assign(profile, data, has('digest') && { digest: profile.digest }) }
    }
    if (route === 'POST /api/tasks') {
      if (!data.title && !has('empty-title')) return refuse(422, 'A title is required.')
      tasks.push({ id: randomUUID(), title: data.title, note: has('note-lost') ? '' : data.note, done: false })
      return { status: 201, json: tasks.at(-1) }
    }
    if (route === 'DELETE /api/tasks') tasks = []
    else if (!task) return refuse(404, 'There is no such task.')
    else if (route.startsWith('PATCH')) return { json: Object.assign(task, data) }
    tasks = tasks.filter((other) => other !== task)
    return { json: {} }
  }

  return async ({ route, path, data, cookies }) => {
    if (route === 'GET /login') return loginPage()
    if (route === 'POST /login') {
      if (data.user !== login.user || data.password !== login.password)
        return { status: 401, body: loginPage('<p>Wrong user or password.</p>') }
      const session = randomUUID()
      sessions.add(session)
      return { to: '/', cookie: `session=${session}` }
    }
    if (route === 'GET /logout') sessions.delete(cookies.session)
    if (!sessions.has(cookies.session))
      return path.startsWith('/api/') ? refuse(401, 'Log in first.') : { to: '/login' }
    if (!path.startsWith('/api/')) return /^\/(team|activity|profile|)$/.test(path) ? shell : undefined
    await sleep(path === '/api/team' ? 2000 : 150)
    return api(route, path, data)
  }
}
