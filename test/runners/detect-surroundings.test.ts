import { expect, test } from 'vitest'
import { parseDotenv, withoutVariables } from '../../src/environment/dotenv.js'
import { detectSettings } from '../../src/runners/detect-settings.js'

async function detect(files, { ignored = {}, missing = [], scope = '' } = {}) {
  const project = { files: Object.keys(files), read: async (path) => files[path] ?? ignored[path] }
  const { settings, notes } = await detectSettings(
    project,
    Object.keys(ignored),
    (name) => !missing.includes(name),
    scope,
  )
  return { ...settings, notes: notes.join('\n') }
}
const workflow = (job, on = 'push') => ({ '.github/workflows/ci.yml': JSON.stringify({ on, jobs: { test: job } }) })
const steps = (...scripts) => scripts.map((run) => (typeof run === 'string' ? { run } : run))
const python = { 'requirements.txt': 'pytest\npsycopg\nruff', 'tests/test_a.py': 'def test_a(): pass' }
const django = (databases) => ({
  'manage.py': 'import django\nos.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")',
  'requirements.txt': 'django\npsycopg',
  'shop/settings.py': `DATABASES = {\n    "default": ${databases},\n}`,
})
const withPostgres = { services: { db: { image: 'postgres:16' } } }
const address = 'postgres:postgres@$POSTGRES_HOST:$POSTGRES_PORT'

const workspace = {
  'package.json': JSON.stringify({ scripts: { test: 'vitest run' } }),
  'pyproject.toml': '[tool.uv.workspace]\nmembers = ["backend"]',
  'uv.lock': '',
  'backend/pyproject.toml': '[project]\ndependencies = ["psycopg"]\n[dependency-groups]\ntest = ["pytest"]\ndocs = []',
  'backend/tests/test_a.py': 'def test_a(): pass',
  'backend/tests/conftest.py': '',
  'backend/prestart.sh': 'set -e\npython wait.py\nalembic upgrade head',
  'compose.yml': 'services:\n  db:\n    image: postgres:18\n  cache:\n    image: redis',
  '.env': 'DATABASE_URL=postgresql+psycopg://me:pw@localhost:5432/shop?sslmode=require',
  ...workflow({
    steps: steps('docker compose up -d db', {
      run: 'uv run bash prestart.sh\nMODE=test uv run pytest',
      'working-directory': 'backend',
    }),
  }),
}

test.for(['', 'backend'])('runs a uv member in its folder with its database, from "%s"', async (scope) => {
  const plan = await detect(workspace, { scope })
  expect(plan.setup).toContain('uv sync --frozen --all-packages --group test')
  expect(plan.suite).toContainEqual({ dir: 'backend' })
  expect(plan.env).toEqual({ MODE: 'test', DATABASE_URL: `postgresql+psycopg://${address}/shop?sslmode=disable` })
  expect(Object.keys(plan.services)).toEqual(['postgres'])
  expect(plan.services.postgres.reset).toEqual([
    'dropdb --if-exists --force shop && createdb shop',
    '(cd backend && alembic upgrade head)',
  ])
})

test('installs a uv project in a folder into the virtualenv at the top', async () => {
  const files = { 'api/pyproject.toml': '[project.optional-dependencies]\nqa = ["pytest"]', 'api/uv.lock': '' }
  expect((await detect(files)).setup).toEqual([
    '(cd api && UV_PROJECT_ENVIRONMENT=../.venv uv sync --frozen --inexact --extra qa)',
  ])
})

test('gives Poetry the optional group for tests, and no root that is no package', async () => {
  const files = {
    'pyproject.toml':
      '[tool.poetry]\nname = "my-shop"\n[tool.poetry.group.test]\noptional = true\ndependencies = { pytest = "*" }',
    'poetry.lock': '',
  }
  expect((await detect(files)).setup).toEqual(['poetry install --no-root --with test'])
  expect((await detect({ ...files, 'my_shop/__init__.py': '' })).setup).toEqual(['poetry install --with test'])
})

test('takes preparation, linters and variables from CI, and nothing that is unsafe', async () => {
  const secret = `\${{ secrets.KEY }}`
  const env = {
    MODE: '007',
    KEY: secret,
    API: 'https://api.shop.com',
    PIP_NO_CACHE: '1',
    TOKEN: `ghp_${'a1'.repeat(18)}`,
  }
  const before = ['mv .env.example .env', 'ruff check --fix .', `ruff check ${secret}`, 'docker run x ruff check y']
  const others = [{ run: 'ruff check z', if: 'false' }, 'ruff format .', './deploy.sh', 'ruff check shop', 'pytest']
  const files = { ...python, '.env.example': '', ...workflow({ env, steps: steps(...before, ...others) }) }
  const plan = await detect(files)
  expect(plan.setup).toEqual(['cp .env.example .env', 'pip install -r requirements.txt'])
  expect(plan.always).toEqual(['ruff check shop'])
  expect(plan.env).toEqual({ MODE: '007' })
  expect((await detect(files, { ignored: { '.env': '' } })).setup).toEqual(['pip install -r requirements.txt'])
})

test.for([
  ['a release', workflow({ ...withPostgres, steps: steps('pytest') }, { push: { tags: ['v*'] } })],
  ['a broken workflow', { '.github/workflows/ci.yml': 'jobs: [: {' }],
  ['a driver alone', {}],
  [
    'a compose file that CI does without',
    { ...workflow({ steps: steps('pytest') }), 'compose.yml': workspace['compose.yml'] },
  ],
  ['tests on SQLite', { '.env.test': 'DATABASE_URL=sqlite://', 'compose.yml': workspace['compose.yml'] }],
])('starts no database for %s', async ([, files]) => {
  expect((await detect({ ...python, ...files })).services).toEqual({})
})

test('reads GitLab’s services and variables, and says what to install', async () => {
  const ci =
    '.db:\n  services: [postgres:16, {name: redis}]\n  variables: {DB_HOST: postgres, DB_NAME: shop, CACHE: "redis://redis/2"}\ntest:\n  extends: .db\n  script: [pytest]'
  const plan = await detect({ ...python, '.gitlab-ci.yml': ci }, { missing: ['initdb'] })
  expect(plan.env).toEqual({ DB_HOST: '$POSTGRES_HOST', DB_NAME: 'shop', CACHE: 'redis://$REDIS_HOST:$REDIS_PORT/2' })
  expect(Object.keys(plan.services)).toEqual(['postgres', 'redis'])
  expect(plan.notes).toContain('apt install postgresql')
})

test('matches the user, database and port that Django’s settings fix', async () => {
  const plan = await detect(
    django('{"ENGINE": "django.db.backends.postgresql", "NAME": "shop", "USER": "clerk", "PORT": "5433"}'),
  )
  expect(plan.services.postgres).toMatchObject({ start: expect.stringContaining('-U clerk'), ready: 'localhost:5433' })
  expect(plan.services.postgres.reset).toEqual(['dropdb --if-exists --force shop && createdb shop'])
})

test('replaces every address of the user’s own, and writes none of it into the plan', async () => {
  const ignored = {
    '.env': 'STORE=postgres://ann:hunter2@db.shop.com/live\nPOSTGRES_HOST=db.shop.com\nQUEUE=redis://db.shop.com',
    'shop/local_settings.py': 'DATABASES = {"default": {"HOST": "db.shop.com"}}',
  }
  const served = await detect(django('env.db("DATABASE_URL", default="postgres:///shop")'), { ignored })
  expect(served.env).toMatchObject({ STORE: `postgres://${address}/shop`, POSTGRES_HOST: '$POSTGRES_HOST' })
  const sqlite = await detect(django('{"ENGINE": "django.db.backends.sqlite3"}'), { ignored })
  expect(sqlite.services).toEqual({})
  expect(sqlite.env).toMatchObject({ STORE: 'postgres://database.invalid/0', POSTGRES_HOST: 'database.invalid' })
  for (const plan of [served, sqlite]) {
    expect(plan.env.QUEUE).toBe('redis://database.invalid/0')
    expect(plan.copy).toEqual(['.env'])
    expect(JSON.stringify(plan)).not.toMatch(/hunter2|shop\.com|live/)
  }
})

test('cuts off connection strings, and the URLs of other kinds of database', async () => {
  const ignored = { '.env': 'CONN="host=db.shop.com dbname=live"\nTURSO_DATABASE_URL=libsql://live.shop.com\nA=b' }
  const { env } = await detect(python, { ignored })
  expect(env).toEqual({ CONN: 'host=database.invalid', TURSO_DATABASE_URL: 'libsql://database.invalid/0' })
})

test('keeps the reset where CI migrates twice', async () => {
  const job = { services: { db: { image: 'postgres' } }, env: { DATABASE_URL: 'postgres://localhost/shop' } }
  const twice = steps('alembic upgrade head', 'alembic upgrade head', 'pytest')
  const { services } = await detect({ ...python, ...workflow({ ...job, steps: twice }) })
  expect(services.postgres.reset).toEqual(['dropdb --if-exists --force shop && createdb shop', 'alembic upgrade head'])
})

test('migrates by Prisma’s schema, after generating its client as CI does', async () => {
  const plan = await detect({
    'package.json': JSON.stringify({
      scripts: { gen: 'prisma generate', test: 'vitest' },
      devDependencies: { prisma: '6' },
    }),
    'prisma/schema.prisma': 'datasource db {\n  provider = "mysql"\n  url = env("DATABASE_URL")\n}',
    ...workflow({ services: { db: { image: 'mariadb' } }, steps: steps('npm run gen', 'npm test') }),
  })
  expect(plan.setup.at(-1)).toBe('npx --no-install prisma generate')
  expect(plan.env).toEqual({
    DATABASE_URL: 'mysql://app:mysql@$MYSQL_HOST:$MYSQL_PORT/app_test',
    MYSQL_TCP_PORT: '$MYSQL_PORT',
  })
  expect(plan.services.mysql.reset.at(-1)).toBe('npx --no-install prisma db push')
})

test('reads and trims a .env file as people write it', () => {
  const text = 'export A="one # two"\r\nB = x # why\r\nC="first\r\nA=second"\r\n# D=1\r\n'
  expect(parseDotenv(text).map(({ value }) => value)).toEqual(['one # two', 'x', 'first\r\nA=second'])
  expect(withoutVariables(text, ['A', 'C'])).toBe('B = x # why\r\n# D=1\r\n')
})
