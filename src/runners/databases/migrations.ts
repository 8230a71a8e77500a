import { typedCommand } from '../../support/index.js'
import { inFolder, lineOf, writeCommand } from '../ci/commands.js'
import { valuesOf } from '../common/arguments.js'
import { joinPath } from '../files/paths.js'
import { projectSubfolder, readMatchingFiles } from '../files/read.js'
import type { CiCommand, ProjectFiles } from '../runner.js'

/** Stands for the name of the database in a command for PostgreSQL's own client. */
export const databaseMark = '<database>'

/** The commands that build a suite's schema: those that CI runs before its tests, or else the framework's usual one. */
export async function findMigrations(project: ProjectFiles, dir: string, before: CiCommand[], dependencies: string) {
  const ofCi = before.flatMap((command) => {
    const { words, isPlain } = command
    const line = lineOf(command)
    const [folder] = /^migrate .* up$/.test(line) ? valuesOf(words, '-path', '--path') : []
    const files = joinPath(command.dir, folder ?? '')
    // golang-migrate is a separate download, and its files are plain SQL.
    if (folder && project.files.some((file) => file.startsWith(`${files}/`) && file.endsWith('.up.sql')))
      return `for file in $(ls ${typedCommand([files])}/*.up.sql | sort -V); do psql -q -v ON_ERROR_STOP=1 -d ${databaseMark} -f $file || exit; done`
    if (!isPlain || !migrationCommand.test(line) || line.includes('://')) return []
    const setsEnvironment = /\b(rails|rake) /.test(line) && !line.includes('RAILS_ENV=')
    return writeCommand({ ...command, words: setsEnvironment ? ['RAILS_ENV=test', ...words] : words })
  })
  return ofCi.length > 0
    ? ofCi
    : [(await findUsualMigration(projectSubfolder(project, dir), dependencies, dir)) ?? []].flat()
}

/** Commands that build a schema or fill it, as CI may run them before its tests. */
const migrationCommand =
  /^(python3? -m )?(alembic|aerich) .*upgrade|manage\.py (migrate|loaddata)\b|^flask .*db upgrade|(rails|rake) .*db:(schema:load|migrate|prepare|setup|test:prepare)|^prisma (migrate (deploy|reset)|db (push|seed))|^(knex|sequelize(-cli)?) .*(migrate|seed)|^drizzle-kit (migrate|push)|^typeorm\S* .*migration:run|^node-pg-migrate up|artisan migrate|^(sqlx migrate|diesel migration) run|^(node|tsx|ts-node|python3?) \S*(migrate|initial_data|seed)\.\w+$/

/** How a folder's framework builds the schema. Django is not here, since its tests build a database of their own. */
async function findUsualMigration(folder: ProjectFiles, dependencies: string, dir: string) {
  const has = (path: RegExp) => folder.files.some((file) => path.test(file))
  const npx = (tool: string, words: string) => dependencies.includes(`"${tool}"`) && `npx --no-install ${tool} ${words}`
  // Unless its code sets the address, Alembic would migrate the database that its file names.
  const obeysVariables = (await readMatchingFiles(folder, /(^|\/)env\.py$/)).some((text) =>
    /environ|getenv|settings|set_main_option/i.test(text.replace(/^\s*#.*/gm, '')),
  )
  const command = [
    has(/^alembic\.ini$/) && obeysVariables && 'alembic upgrade head',
    has(/^bin\/rails$/) && has(/^db\/(schema\.rb|structure\.sql)$/) && 'RAILS_ENV=test bin/rails db:schema:load',
    has(/\.prisma$/) && npx('prisma', has(/migrations\/.*\.sql$/) ? 'migrate deploy' : 'db push'),
    has(/^knexfile\./) && npx('knex', 'migrate:latest'),
    has(/^drizzle\.config\./) && npx('drizzle-kit', has(/meta\/_journal\.json$/) ? 'migrate' : 'push'),
    has(/^artisan$/) && 'php artisan migrate --force',
  ].find(Boolean)
  return command ? inFolder(dir, command) : undefined
}
