/** What stays out of the sandbox unless the plan's `allow` names it. Paths are under the home folder. */
export const credentials: Record<string, { paths: string[]; variables?: RegExp }> = {
  ssh: { paths: ['.ssh'], variables: /^SSH_(AUTH_SOCK|AGENT_PID)$/ },
  gpg: { paths: ['.gnupg'] },
  aws: {
    paths: ['.aws'],
    variables: /^AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|SECURITY_TOKEN|WEB_IDENTITY_.*|CONTAINER_.*)$/,
  },
  gcloud: { paths: ['.config/gcloud'], variables: /^(GOOGLE_(APPLICATION_)?CREDENTIALS|CLOUDSDK_AUTH_.*)$/ },
  azure: { paths: ['.azure'], variables: /^(AZURE|ARM)_(CLIENT_(SECRET|CERTIFICATE.*)|ACCESS_KEY|STORAGE_KEY)$/ },
  kube: { paths: ['.kube'], variables: /^KUBECONFIG$/ },
  docker: { paths: ['.docker'] },
  github: { paths: ['.config/gh', '.git-credentials', '.config/git/credentials'], variables: /^(GH|GITHUB)_TOKEN$/ },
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

/** Only QA logs in to the app, and it runs in tieoff's own process. */
const qaPassword = /^TIEOFF_QA_PASSWORD$/

/** The credentials that `allow` does not name. */
export function withheld(allow: string[]) {
  return Object.entries(credentials).flatMap(([name, credential]) => (allow.includes(name) ? [] : [credential]))
}

/** The user's environment, as far as a sandboxed command may have it. */
export function inheritedEnvironment(allow: string[]): Record<string, string> {
  const dropped = [...misleading, qaPassword, ...withheld(allow).flatMap(({ variables }) => variables ?? [])]
  const kept = Object.entries(process.env).flatMap(([name, value]) =>
    value === undefined || dropped.some((pattern) => pattern.test(name)) ? [] : [[name, value] as const],
  )
  return Object.fromEntries(kept)
}
