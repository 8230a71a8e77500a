/** No command works on Windows itself, so the command line says this before it loads anything else. */
export const windowsFix = [
  '# tieoff runs on Windows inside WSL2. Run this in PowerShell, then install tieoff and clone your repository there:',
  'wsl --install',
]
