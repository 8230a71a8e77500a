import { join } from 'node:path'
import type { AgentState } from '../../../sandbox/index.js'
import type { Adapter } from '../../agent.js'

/** All that tieoff knows of one agent that speaks the Agent Client Protocol. */
export interface KnownAcpAgent
  extends Pick<
    Adapter,
    'name' | 'program' | 'install' | 'state' | 'hosts' | 'tokenVariable' | 'isUntried' | 'isNameShared'
  > {
  title: string
  /** What makes the program speak the protocol. */
  args: string[]
  /** What lets it work unattended, unless the user's arguments choose a mode. */
  mode?: { args: string[]; unless: RegExp }
  /** The flag or variable that names the model. Without one, it is set through the protocol. */
  model?: { flag: string } | { variable: string }
  /** Whole sentences on how to log in. */
  login: string
  /** The cure for a login that lies in the system's keyring. */
  keyring?: string
  /** Set where the usual login is out of the sandbox's reach: the variables and the files of which it needs one. */
  needs?: { variables: string[]; savedIn?: { file: string; text: RegExp } }
  env?: Record<string, string>
}

const inConfig = (name: string) => join(process.env.XDG_CONFIG_HOME || '.config', name)
const inData = (name: string) => join(process.env.XDG_DATA_HOME || '.local/share', name)
const inState = (name: string) => join(process.env.XDG_STATE_HOME || '.local/state', name)
const under = (variable: string, name: string) => process.env[variable] && join(process.env[variable], name)

/** The usual folder may hold conversations even when a variable names another. */
const at = (paths: (string | undefined)[], rest: Omit<AgentState, 'path'>): AgentState[] =>
  [...new Set(paths)].flatMap((path) => (path ? { path, ...rest } : []))

export const knownAcpAgents: KnownAcpAgent[] = [
  {
    name: 'cursor',
    title: 'Cursor CLI',
    // It is also installed as `agent`, which could be anything.
    program: 'cursor-agent',
    args: ['acp'],
    install: 'curl https://cursor.com/install -fsS | bash',
    login: 'Run `cursor-agent login`, or set CURSOR_API_KEY.',
    state: () =>
      at(['.cursor', inConfig('cursor'), process.env.CURSOR_CONFIG_DIR], {
        logins: ['auth.json'],
        fresh: ['chats', 'acp-sessions', 'projects', 'chat-exports', 'plans', 'worktrees', 'ai-tracking', '*history*'],
      }),
    hosts: ['*.cursor.sh'],
    isUntried: true,
  },
  {
    name: 'copilot',
    title: 'GitHub Copilot CLI',
    program: 'copilot',
    isNameShared: true,
    args: ['--acp'],
    model: { flag: '--model' },
    install: 'npm install -g @github/copilot',
    login:
      'Set COPILOT_GITHUB_TOKEN to a fine-grained token with only the "Copilot Requests" permission. ' +
      "It is not given GH_TOKEN or gh's login, which can also push to your repositories.",
    tokenVariable: 'COPILOT_GITHUB_TOKEN',
    keyring: '`copilot login` saves its token there.',
    needs: {
      variables: ['COPILOT_GITHUB_TOKEN', 'COPILOT_PROVIDER_BASE_URL'],
      savedIn: { file: 'config.json', text: /\b(gh[ou]|github_pat)_/ },
    },
    env: { COPILOT_AUTO_UPDATE: 'false' },
    state: () =>
      at(['.copilot', process.env.COPILOT_HOME], {
        logins: ['mcp-oauth-config'],
        keys: ['config.json'],
        fresh: ['*session*', '*history*', '*.db*', 'logs', 'ide', '*.lock'],
      }),
    hosts: ['*.githubcopilot.com'],
  },
  {
    name: 'goose',
    title: 'Goose',
    program: 'goose',
    isNameShared: true,
    args: ['acp'],
    model: { variable: 'GOOSE_MODEL' },
    install: 'brew install block-goose-cli',
    login: "Run `goose configure`, or set your provider's API key.",
    keyring: 'To save the key in a file, run `GOOSE_DISABLE_KEYRING=1 goose configure`.',
    env: process.platform === 'linux' ? { GOOSE_DISABLE_KEYRING: '1' } : {},
    state: () => [
      ...at([inConfig('goose'), under('GOOSE_PATH_ROOT', 'config')], {
        logins: ['chatgpt_codex', 'gemini_oauth', 'githubcopilot', 'kimicode', 'xai_oauth', 'databricks'],
        // Its values become the variables of extensions.
        keys: ['secrets.yaml'],
        fresh: ['memory', '*history*', '*.lock'],
      }),
      ...at([inData('goose'), under('GOOSE_PATH_ROOT', 'data')], { fresh: ['!models'] }),
      ...at([inState('goose'), under('GOOSE_PATH_ROOT', 'state')], { fresh: ['*'] }),
    ],
    isUntried: true,
  },
  {
    name: 'qwen',
    title: 'Qwen Code',
    program: 'qwen',
    args: ['--acp'],
    // In its default mode a second model refuses commands without asking.
    mode: { args: ['--approval-mode', 'yolo'], unless: /^(-y|--yolo|--approval-mode)(=|$)/ },
    model: { flag: '--model' },
    install: 'npm install -g @qwen-code/qwen-code',
    login: 'Run `qwen` and then /auth, or set OPENAI_API_KEY, OPENAI_BASE_URL and OPENAI_MODEL.',
    state: () => [
      ...at(['.qwen', process.env.QWEN_HOME], {
        logins: ['oauth_creds.json', 'mcp-oauth-tokens.json'],
        keys: ['settings.json'],
        fresh: ['projects', 'tmp', '*history*', 'debug', 'todos', 'plans', 'memor*', 'sessions', 'ide', '*.lock'],
      }),
      ...at([process.env.QWEN_RUNTIME_DIR === process.env.QWEN_HOME ? undefined : process.env.QWEN_RUNTIME_DIR], {
        fresh: ['*'],
      }),
    ],
    hosts: ['dashscope*.aliyuncs.com', '*.dashscope.aliyuncs.com', 'chat.qwen.ai'],
  },
  {
    name: 'cline',
    title: 'Cline',
    program: 'cline',
    args: ['--acp'],
    install: 'npm install -g cline',
    login: 'Run `cline auth` and sign in to an account, or set CLINE_PROVIDER and CLINE_API_KEY.',
    // Otherwise it may hand the work to a hub that runs outside the sandbox.
    env: { CLINE_SESSION_BACKEND_MODE: 'local', CLINE_NO_AUTO_UPDATE: '1' },
    state() {
      const data = ['.cline/data', under('CLINE_DIR', 'data'), process.env.CLINE_DATA_DIR]
      const settings = data.map((folder) => folder && join(folder, 'settings'))
      return [
        ...at(['.cline', process.env.CLINE_DIR], { fresh: ['data', 'worktrees'] }),
        ...at(data, { keys: ['secrets.json'], fresh: ['!globalState.json'] }),
        ...at(settings, { logins: ['providers.json'], loginField: 'auth', fresh: ['*.lock'] }),
      ]
    },
    hosts: ['api.cline.bot', 'api.workos.com'],
  },
  {
    name: 'droid',
    title: 'Factory Droid',
    program: 'droid',
    isNameShared: true,
    args: ['exec', '--output-format', 'acp'],
    install: 'curl -fsSL https://app.factory.ai/cli | sh',
    login: 'Run `droid` and log in, or set FACTORY_API_KEY.',
    keyring: 'To save the login in a file, run `FACTORY_DISABLE_KEYRING=1 droid` and log in again.',
    env: { DROID_DISABLE_AUTO_UPDATE: 'true', FACTORY_DROID_AUTO_UPDATE_ENABLED: 'false' },
    state: () =>
      at(['.factory', under('FACTORY_HOME_OVERRIDE', '.factory')], {
        logins: [
          'auth.json',
          'auth.encrypted',
          ...['file', 'key', 'keyring', 'loginkeychain'].map((end) => `auth.v2.${end}`),
        ],
        fresh: ['sessions*', '*history*', 'logs', 'artifacts', 'snapshots', 'specs', 'missions', 'temp', '*.lock'],
      }),
    hosts: ['api.factory.ai', 'app.factory.ai', 'api.workos.com'],
    isUntried: true,
  },
  {
    name: 'amp',
    title: 'Amp',
    // Amp has no such mode of its own. This bridge is a third party's.
    program: 'amp-acp',
    args: [],
    install: 'npm install -g @ampcode/cli amp-acp',
    login: 'Run `amp login`, or set AMP_API_KEY.',
    keyring: 'If Amp saved its key there, set AMP_API_KEY.',
    state: () => [
      { path: inConfig('amp') },
      { path: inData('amp'), logins: ['secrets.json', 'accounts'], fresh: ['!(accounts|device-id).json'] },
      { path: '.amp', fresh: ['claude-diagnostics'] },
    ],
    hosts: ['ampcode.com', '*.ampcode.com'],
    isUntried: true,
  },
  {
    name: 'kiro',
    title: 'Kiro CLI',
    program: 'kiro-cli',
    args: ['acp'],
    install: 'curl -fsSL https://cli.kiro.dev/install | bash',
    login:
      'Set KIRO_API_KEY. `kiro-cli login` saves its token in one database with your conversations, ' +
      'which the sandbox keeps out.',
    needs: { variables: ['KIRO_API_KEY'] },
    state: () => [
      { path: '.kiro', fresh: ['sessions', 'logs', '*history*'] },
      { path: inData('kiro-cli'), fresh: ['data.sqlite3*', '*history*', 'knowledge_bases'] },
    ],
    hosts: ['runtime.*.kiro.dev', 'management.*.kiro.dev', 'q.*.amazonaws.com'],
    isUntried: true,
  },
  {
    name: 'auggie',
    title: 'Auggie',
    program: 'auggie',
    args: ['--acp'],
    install: 'npm install -g @augmentcode/auggie',
    login: 'Run `auggie login`, or set AUGMENT_SESSION_AUTH.',
    env: { AUGMENT_DISABLE_AUTO_UPDATE: '1' },
    state: () => [
      { path: '.augment', logins: ['session.json'], fresh: ['sessions', '*history*', 'checkpoint*', 'task*'] },
    ],
    hosts: ['*.augmentcode.com'],
    isUntried: true,
  },
  {
    name: 'agy',
    title: 'Antigravity',
    // Google ships the protocol's server apart from the `agy` command.
    program: 'agy_acp_server.par',
    args: process.platform === 'linux' ? ['--uid='] : [],
    install: 'unzip the ACP registry’s antigravity-acp into a folder on PATH',
    login: 'Sign in to its ACP server once from an editor, such as Zed.',
    state: () =>
      at(['.gemini/antigravity-acp', under('GEMINI_HOME', 'antigravity-acp')], {
        logins: ['acp_token.json', 'acp_business_token.json'],
        fresh: ['conversations', 'brain', 'tmp'],
      }),
    hosts: ['*cloudcode-pa.googleapis.com'],
    isUntried: true,
  },
  {
    name: 'kimi',
    title: 'Kimi CLI',
    program: 'kimi',
    args: ['acp'],
    install: 'uv tool install kimi-cli',
    login: 'Run `kimi` and then /login.',
    state: () =>
      at(['.kimi', '.kimi-code', process.env.KIMI_SHARE_DIR], {
        logins: ['credentials'],
        keys: ['config.toml'],
        fresh: ['session*', 'user-history', 'logs', 'kimi.json'],
      }),
    hosts: ['api.kimi.com', 'auth.kimi.com'],
    isUntried: true,
  },
  {
    name: 'vibe',
    title: 'Mistral Vibe',
    program: 'vibe-acp',
    args: [],
    install: 'uv tool install mistral-vibe',
    login: 'Run `vibe` and give it a key, or set MISTRAL_API_KEY.',
    state: () => at(['.vibe', process.env.VIBE_HOME], { fresh: ['logs', '*history*', '*.log'] }),
    isUntried: true,
  },
]
