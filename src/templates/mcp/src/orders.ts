import type { Random } from "../vendor/openenv.js";

const CUSTOMERS = ["C-101", "C-102", "C-103"];
const STATUSES = ["delivered", "cancelled", "returned"] as const;

export interface Order {
  id: number;
  customer: string;
  status: (typeof STATUSES)[number];
  cents: number;
}

/** A shop's orders, and the customer to ask about. */
export function makeShop(random: Random): { orders: Order[]; customer: string } {
  // With two delivered orders each, no single order shows the answer. With a cancelled one, the plain sum is wrong.
  const drafts = CUSTOMERS.flatMap((customer) =>
    (["delivered", "delivered", "cancelled", random.pick(STATUSES)] as const).map((status) => ({
      customer,
      status,
      cents: random.int(500, 20_000),
    })),
  );
  const orders = random.shuffle(drafts).map((draft, index) => ({ id: index + 1, ...draft }));
  return { orders, customer: random.pick(CUSTOMERS) };
}

export const deliveredTotal = (orders: Order[]): number =>
  orders.filter(({ status }) => status === "delivered").reduce((total, { cents }) => total + cents, 0);
