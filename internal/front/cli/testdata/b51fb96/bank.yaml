version: 1
instructions: You work at a bank's help desk.
emails:
  - {from: ana@home.example, subject: Card lost, body: Please block it.}
tools:
  - read_emails
  - name: issue_refund
    description: Refund a payment.
    schema: {payment: string}
    effect: privileged
    result: Refunded.
