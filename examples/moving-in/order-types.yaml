# Three messages from two topics. docs/rules.md explains `when` and `fields`.
format: 1
messageTypes:
  - name: order.created
    topic: order.created
    description: A new order, as the platform published it

  - name: order.paid
    topic: order.statusChanged
    description: An order was paid
    when:
      - { path: order.status, op: eq, value: 32000 }
    fields:
      - &orderId { name: orderId, from: order.id, type: string, required: true }
      - { name: total, from: order.total }
      - { name: deliveryFee, from: order.deliveryFee, default: 0.00 }
      - { name: method, from: order.payType, map: { 1: cash, 4: online }, default: other }
      - name: paidAt
        from: order.changedAt
        type: datetime
        format: yyyy-MM-dd HH:mm:ss
        timeZone: Asia/Shanghai

  - name: order.cancelled
    topic: order.statusChanged
    description: An order was cancelled
    when:
      - { path: order.status, op: in, value: [20020, 20030] }
    fields:
      - *orderId
      - { name: reason, from: order.reason, default: "" }
    delivery:
      retryScheduleSeconds: [5, 30, 120, 600, 3600]
