import { isSecretValue, secretsInUrls, urlCredentials } from '../../support/index.js'
import { browserFolders } from './browser-folders.js'
import { allowedPaths, globInHome } from './home-paths.js'
import { findToolSettings } from './tool-folders.js'

interface Credential {
  /** Places in the home folder that hold nothing but secrets. */
  paths: string[]
  /** Files of settings that tools need, and which are shown without the secrets in them. */
  settings?: string[]
  variables?: RegExp
  /** Set where the files are not searched for secrets to mask, since they are large and in no known format. */
  isBulky?: boolean
}

/** What stays out of the sandbox unless the plan's `allow` names it, even inside a folder that is shown. */
export const credentials: Record<string, Credential> = {
  ssh: { paths: ['.ssh'], variables: /^SSH_(AUTH_SOCK|AGENT_PID)$/ },
  gpg: { paths: ['.gnupg'] },
  aws: {
    paths: ['.aws'],
    variables: /^AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|SECURITY_TOKEN|WEB_IDENTITY_.*|CONTAINER_.*)$/,
  },
  gcloud: { paths: ['.config/gcloud'], variables: /^(GOOGLE_(APPLICATION_)?CREDENTIALS|CLOUDSDK_AUTH_.*)$/ },
  azure: { paths: ['.azure'], variables: /^(AZURE|ARM)_(CLIENT_(SECRET|CERTIFICATE.*)|ACCESS_KEY|STORAGE_KEY)$/ },
  kube: { paths: ['.kube'], variables: /^KUBECONFIG$/ },
  docker: { paths: ['.docker'], variables: /^DOCKER(HUB)?_(AUTH_CONFIG|PASSWORD|TOKEN)$/ },
  github: {
    paths: ['.config/gh', '.git-credentials', '.config/git/credentials'],
    settings: ['.gitconfig*', '.config/git/config*'],
    variables: /^(GH|GITHUB|COPILOT_GITHUB)_(ENTERPRISE_)?TOKEN$/,
  },
  registries: {
    paths: [
      ...['.pypirc', '.config/pypoetry/auth.toml', '.local/share/uv/credentials', '.cache/huggingface/*token*'],
      ...['.cargo/credentials*', '.gem/credentials', '.local/share/gem/credentials', '.m2/settings-security.xml'],
      ...['.composer/auth.json', '.config/composer/auth.json', '.config/pnpm/auth.ini', '.hex/hex.config'],
      ...['.sbt/.credentials', '.sbt/credentials', '.ivy2/.credentials', '.config/dart', '.pub-cache/credentials.json'],
    ],
    settings: [
      ...['.npmrc', '.yarnrc', '.yarnrc.yml', '.config/pnpm/rc', '.bunfig.toml', '.config/.bunfig.toml'],
      ...['.pip/pip.conf', '.config/pip/pip.conf', '.config/uv/uv.toml', '.config/pdm/config.toml', '.condarc'],
      ...['.cargo/config', '.cargo/config.toml', '.config/go/env', '.m2/settings.xml', '.gradle/gradle.properties'],
      ...['.gemrc', '.bundle/config', '.nuget/NuGet/NuGet.Config', '.config/NuGet/NuGet.Config', '.mambarc'],
    ],
    variables:
      /^(?=(.*_)?(NPM|NODE_AUTH|YARN|PNPM|BUN|PYPI|PIP|TWINE|UV|POETRY|PDM|HATCH|FLIT|CONDA|ANACONDA|CARGO|CRATES|GEM|RUBYGEMS|MAVEN|MVN|GRADLE|NUGET|COMPOSER|HEX|REGISTRY|ARTIFACTORY|JFROG|NEXUS|SONATYPE|OSSRH|CODEARTIFACT|CI_JOB)_).*(TOKEN|PASSWORD|SECRET|API_?KEY|_AUTH|AUTH_IDENT)$|^BUNDLE_(?!BUILD|MIRROR|LOCAL)\w+__[A-Z]+$/i,
  },
  netrc: { paths: ['.netrc', '_netrc'] },
  databases: {
    paths: ['.pgpass', '.pg_service.conf', '.postgresql', '.my.cnf', '.mylogin.cnf', '.mongodb', '.dbt', '.snowsql'],
    variables:
      /^(PGPASSWORD|MYSQL_PWD|REDISCLI_AUTH|SQLCMDPASSWORD|SNOWSQL_PWD|(DB|DATABASE|POSTGRES(QL)?|MYSQL|MARIADB|MONGO(DB)?|REDIS|SNOWFLAKE|CLICKHOUSE)_(\w+_)?PASS(WORD)?)$/,
  },
  vault: {
    paths: ['.vault-token', '.password-store', '.config/op', '.config/sops', '.local/share/keyrings'],
    variables:
      /^((VAULT|BAO)_(TOKEN|SECRET_ID|ROLE_ID)|OP_(SESSION_\w+|\w+_TOKEN)|BW_SESSION|BWS_ACCESS_TOKEN|SOPS_AGE_KEY|(DOPPLER|INFISICAL|CONSUL_HTTP|NOMAD)_TOKEN)$/,
  },
  history: {
    paths: ['.*_history', '.histfile', '.zsh_sessions', '.local/share/fish', '.local/share/atuin'],
    isBulky: true,
  },
  browsers: { paths: browserFolders, isBulky: true },
}

/** Variables that would send git to another repository than the one that it is run in. */
export const gitLocations =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES)$/

// These would point a command back at the user's checkout, or make a runner believe that it runs inside another.
const misleading = [
  /^(PWD|OLDPWD|INIT_CWD|TIEOFF_HOME|npm_command|npm_config_local_prefix|npm_(package|lifecycle)_.*)$/,
  gitLocations,
  /^(NODE_TEST_CONTEXT|VITEST(_.*)?|JEST_WORKER_ID|PYTEST_CURRENT_TEST)$/,
]

/** The user's desktop takes keystrokes and starts programs for whoever has its address and its cookie. */
const desktop = /^(DISPLAY|XAUTHORITY|ICEAUTHORITY|SESSION_MANAGER|WAYLAND_DISPLAY|DBUS_SESSION_BUS_ADDRESS)$/

/** Only QA logs in to the app, and it runs in tieoff's own process. */
const qaPassword = /^TIEOFF_QA_PASSWORD$/

/** Yarn refuses to start where a project's settings name a variable that is not set, so these are left empty. */
const namedByProjects = /^(?!npm_config_)(.*_)?(NPM|NODE_AUTH)_/i
const registryAddress = /INDEX|REGISTRY|MIRROR|FIND_LINKS|^GOPROXY$/i
const databaseAddress = /^(jdbc:)?(postgres|mysql|mariadb|mongodb|redis|amqp|mssql|sqlserver|clickhouse)[\w+]*:\/\//

/** `setup` installs from private registries, so it has their logins too. */
export function allowedForSetup(allow: string[]): string[] {
  return [...allow, 'registries', 'netrc']
}

/** The credentials that `allow` does not name. */
export function withheldCredentials(allow: string[]): Credential[] {
  return Object.entries(credentials).flatMap(([name, credential]) => (allow.includes(name) ? [] : [credential]))
}

/** The credentials that `allow` names. */
export function grantedCredentials(allow: string[]): Credential[] {
  return Object.entries(credentials).flatMap(([name, credential]) => (allow.includes(name) ? [credential] : []))
}

/** The files and folders of credentials that a command with this `allow` can read. */
export function findReadableCredentials(allow: string[]): string[] {
  const findPaths = ({ paths, settings = [], isBulky }: Credential) =>
    isBulky ? [] : globInHome([...paths, ...settings])
  const byPath = allowedPaths(allow)
  const withheld = withheldCredentials(allow).flatMap(findPaths)
  const named = withheld.filter((path) => byPath.includes(path))
  const ofTools = allow.includes('registries') ? findToolSettings() : []
  return [...grantedCredentials(allow).flatMap(findPaths), ...named, ...ofTools]
}

/** The user's environment, as far as a sandboxed command may have it. */
export function inheritedEnvironment(allow: string[]): Record<string, string> {
  const kept = Object.entries(process.env).flatMap(([name, value]) => {
    const isDropped = value === undefined || [...misleading, desktop, qaPassword].some((pattern) => pattern.test(name))
    const shown = isDropped ? undefined : withoutCredentials(name, value, allow)
    return shown === undefined ? [] : [[name, shown] as const]
  })
  return Object.fromEntries(kept)
}

function withoutCredentials(name: string, value: string, allow: string[]): string | undefined {
  const owner = withheldCredentials(allow).find(({ variables }) => variables?.test(name))
  // A local database's `postgres` guards nothing, and tests log in with it.
  if (owner === credentials.databases && !isSecretValue(value) && /^[a-z]*$/.test(value)) return value
  if (owner) return namedByProjects.test(name) ? '' : undefined
  if (!allow.includes('registries') && registryAddress.test(name)) return value.replace(urlCredentials, '')
  const isDatabaseLogin = databaseAddress.test(value) && secretsInUrls(value).length > 0
  return isDatabaseLogin && !allow.includes('databases') ? value.replace(urlCredentials, '$1@') : value
}
