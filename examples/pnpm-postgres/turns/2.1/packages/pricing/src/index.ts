export interface Line {
  cents: number
  quantity: number
}

export function total(lines: Line[]): number {
  return lines.reduce((sum, { cents, quantity }) => sum + cents * quantity, 0)
}

export function redeem(totalCents: number, balanceCents: number) {
  const paid = Math.min(totalCents, balanceCents)
  return { dueCents: totalCents - paid, balanceCents: balanceCents - paid }
}
