// A browser's profile holds logins, and its history and saved tabs hold the review page's secret address.

const inBoth = (folders: string[], names: string[]) => folders.flatMap((top) => names.map((name) => `${top}/${name}`))

const firefoxes = ['mozilla', 'librewolf', 'waterfox', 'floorp', 'zen']
const onLinux = ['google-chrome*', 'chromium*', 'BraveSoftware', 'microsoft-edge*', 'vivaldi*', 'opera*', ...firefoxes]
const ofDesktops = ['epiphany', 'falkon', 'qutebrowser']
const snaps = ['firefox', 'chromium', 'brave', 'opera*', 'vivaldi']

const onMac = [
  ...['Google', 'Chromium', 'BraveSoftware', 'Microsoft Edge*', 'Vivaldi', 'com.operasoftware.*', 'Arc'],
  ...['Firefox', 'librewolf', 'Waterfox', 'Floorp', 'zen', 'Orion', 'com.apple.Safari*'],
]

const onWindows = [
  ...inBoth(['Local'], ['Google', 'Chromium', 'BraveSoftware', 'Microsoft/Edge*', 'Vivaldi', 'Mozilla']),
  ...inBoth(['Roaming'], ['Mozilla', 'Opera Software']),
]

export const browserFolders = [
  ...inBoth(['.config', '.cache'], [...onLinux, ...ofDesktops]),
  ...inBoth(['.local/share'], ofDesktops),
  ...firefoxes.map((name) => `.${name}`),
  ...inBoth(['snap'], snaps),
  '.var/app',
  ...inBoth(['Library/Application Support', 'Library/Caches'], onMac),
  ...inBoth(['Library'], ['Safari', 'Cookies', 'Containers/com.apple.Safari*', 'Saved Application State']),
  // In WSL, the browser is Windows' own.
  ...inBoth(['/mnt/c/Users/*/AppData'], onWindows),
]
