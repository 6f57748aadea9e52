package abi

// Symbols holds the link-time addresses that Go needs. Package gen writes the
// C table that fills it, from the tags. A symbol that needs a feature which the
// GHC lacks is zero. Those that start with HS_ are base's: see package dialect.
type Symbols struct {
	BlackHole       Info `sym:"stg_BLACKHOLE_info"`
	CAFBlackHole    Info `sym:"stg_CAF_BLACKHOLE_info"`
	EagerBlackHole  Info `sym:"__stg_EAGER_BLACKHOLE_info"`
	WhiteHole       Info `sym:"stg_WHITEHOLE_info"`
	IndStatic       Info `sym:"stg_IND_STATIC_info"`
	BlockingQueue   Info `sym:"sp_QUEUE_info"`
	TSO             Info `sym:"stg_TSO_info"`
	Stack           Info `sym:"stg_STACK_info"`
	FrozenStack     Info `sym:"stg_AP_STACK_info"`
	FrozenChunk     Info `sym:"stg_AP_STACK_NOUPD_info"`
	RaiseThunk      Info `sym:"stg_raise_info"`
	AtomicallyThunk Info `sym:"stg_atomically_info"`
	Apply2Thunk     Info `sym:"stg_ap_2_upd_info"`
	ByteArray       Info `sym:"stg_ARR_WORDS_info"`
	Weak            Info `sym:"stg_WEAK_info"`
	DoubtedWeak     Info `sym:"sp_DOUBTED_WEAK_info"`
	CFinalizer      Info `sym:"stg_C_FINALIZER_LIST_info"`
	StableName      Info `sym:"stg_STABLE_NAME_info"`
	Log             Info `sym:"sp_LOG_info"`
	Undo            Info `sym:"sp_UNDO_info"`
	Watch           Info `sym:"sp_WATCH_info"`
	Watched         Info `sym:"sp_WATCHED_info"`

	MutVarClean           Info `sym:"stg_MUT_VAR_CLEAN_info"`
	MutVarDirty           Info `sym:"stg_MUT_VAR_DIRTY_info"`
	MVarClean             Info `sym:"stg_MVAR_CLEAN_info"`
	MVarDirty             Info `sym:"stg_MVAR_DIRTY_info"`
	TVarClean             Info `sym:"stg_TVAR_CLEAN_info"`
	TVarDirty             Info `sym:"stg_TVAR_DIRTY_info"`
	ArrayClean            Info `sym:"stg_MUT_ARR_PTRS_CLEAN_info"`
	ArrayDirty            Info `sym:"stg_MUT_ARR_PTRS_DIRTY_info"`
	FrozenArrayClean      Info `sym:"stg_MUT_ARR_PTRS_FROZEN_CLEAN_info"`
	FrozenArrayDirty      Info `sym:"stg_MUT_ARR_PTRS_FROZEN_DIRTY_info"`
	SmallArrayClean       Info `sym:"stg_SMALL_MUT_ARR_PTRS_CLEAN_info"`
	SmallArrayDirty       Info `sym:"stg_SMALL_MUT_ARR_PTRS_DIRTY_info"`
	FrozenSmallArrayClean Info `sym:"stg_SMALL_MUT_ARR_PTRS_FROZEN_CLEAN_info"`
	FrozenSmallArrayDirty Info `sym:"stg_SMALL_MUT_ARR_PTRS_FROZEN_DIRTY_info"`

	UpdateFrame          Info `sym:"stg_upd_frame_info"`
	OwnedUpdateFrame     Info `sym:"stg_bh_upd_frame_info"`
	ClaimedUpdateFrame   Info `sym:"stg_marked_upd_frame_info"`
	StopFrame            Info `sym:"stg_stop_thread_info"`
	UnderflowFrame       Info `sym:"stg_stack_underflow_frame_info"`
	EnterFrame           Info `sym:"stg_enter_info"`
	ForceFrame           Info `sym:"stg_forceIO_info"`
	ReturnPointerFrame   Info `sym:"stg_ret_p_info"`
	RetryFrame           Info `sym:"sp_retry_frame_info"`
	AfterCallFrame       Info `sym:"sp_after_call_frame_info"`
	ApplyVFrame          Info `sym:"stg_ap_v_info"`
	ApplyPVFrame         Info `sym:"stg_ap_pv_info"`
	UnmaskFrame          Info `sym:"sp_unmask_frame_info"`
	MaskFrame            Info `sym:"sp_mask_frame_info"`
	UninterruptibleFrame Info `sym:"sp_uninterruptible_frame_info"`
	AtomicallyFrame      Info `sym:"stg_atomically_frame_info"`
	RerunFrame           Info `sym:"sp_rerun_frame_info"`

	GCEnter        Addr `sym:"__stg_gc_enter_1"`
	GCFun          Addr `sym:"__stg_gc_fun"`
	Evaluate       Addr `sym:"sp_evaluate"`
	ApplyV         Addr `sym:"stg_ap_v_fast"`
	ApplyPV        Addr `sym:"stg_ap_pv_fast"`
	AfterUnderflow Addr `sym:"sp_after_underflow"`
	TakeMVar       Addr `sym:"stg_takeMVarzh"`
	PutMVar        Addr `sym:"stg_putMVarzh"`
	ReadMVar       Addr `sym:"stg_readMVarzh"`
	KillThread     Addr `sym:"stg_killThreadzh"`

	SmallInts  Closure `sym:"stg_INTLIKE_closure"`
	SmallChars Closure `sym:"stg_CHARLIKE_closure"`
	IntCon     Info    `sym:"HS_Izh_con_info"`
	CharCon    Info    `sym:"HS_Czh_con_info"`
	PtrCon     Info    `sym:"HS_Ptr_con_info"`
	Int32Con   Info    `sym:"HS_I32zh_con_info"`

	Unit                Closure `sym:"HS_Z0T_closure"`
	RunFinalizers       Closure `sym:"HS_runFinalizzerBatch_closure"`
	RunSparks           Closure `sym:"HS_runSparks_closure"`
	RunSignalHandlers   Closure `sym:"HS_runHandlersPtr_closure"`
	StartIOManager      Closure `sym:"HS_ensureIOManagerIsRunning_closure"`
	CapabilitiesChanged Closure `sym:"HS_ioManagerCapabilitiesChanged_closure"`
	FlushHandles        Closure `sym:"HS_flushStdHandles_closure"`
	NestedAtomically    Closure `sym:"HS_nestedAtomically_closure"`
	NonTermination      Closure `sym:"HS_nonTermination_closure"`
	DeadlockOnMVar      Closure `sym:"HS_blockedIndefinitelyOnMVar_closure"`
	DeadlockOnSTM       Closure `sym:"HS_blockedIndefinitelyOnSTM_closure"`
	BadDescriptor       Closure `sym:"HS_blockedOnBadFD_closure"`
	AllocLimitExceeded  Closure `sym:"HS_allocationLimitExceeded_closure"`
	HeapOverflow        Closure `sym:"HS_heapOverflow_closure"`
	StackOverflow       Closure `sym:"HS_stackOverflow_closure"`
	DivideByZero        Closure `sym:"HS_divZZeroException_closure"`
	Overflow            Closure `sym:"HS_overflowException_closure"`
	Underflow           Closure `sym:"HS_underflowException_closure"`
	DoubleRead          Closure `sym:"HS_doubleReadException_closure"`

	PromptFrame  Info    `sym:"stg_prompt_frame_info" needs:"Continuations"`
	Continuation Info    `sym:"stg_CONTINUATION_info" needs:"Continuations"`
	NoPrompt     Closure `sym:"HS_noMatchingContinuationPrompt_closure" needs:"Continuations"`
	Provenance   Addr    `sym:"sp_provenance" needs:"Provenance"`
	UserEra      Addr    `sym:"user_era" needs:"Eras"`

	// Stack snapshots, and the frames that stand in them for Spindle's own.
	SnapshotCon          Info `sym:"HS_StackSnapshot_con_info" needs:"StackSnapshots"`
	ShownCatchFrame      Info `sym:"sp_shown_catch_frame_info" needs:"StackSnapshots"`
	ShownAtomicallyFrame Info `sym:"sp_shown_atomically_frame_info" needs:"StackSnapshots"`
	ShownCatchRetryFrame Info `sym:"sp_shown_catch_retry_frame_info" needs:"StackSnapshots"`
	ShownCatchSTMFrame   Info `sym:"sp_shown_catch_stm_frame_info" needs:"StackSnapshots"`

	// Compact regions.
	Compact               Info    `sym:"stg_COMPACT_NFDATA_CLEAN_info"`
	CompactFrame          Info    `sym:"sp_compact_frame_info"`
	UnpinnedByteArray     Info    `sym:"sp_UNPINNED_ARR_WORDS_info"`
	CannotCompactFunction Closure `sym:"HS_cannotCompactFunction_closure"`
	CannotCompactPinned   Closure `sym:"HS_cannotCompactPinned_closure"`
	CannotCompactMutable  Closure `sym:"HS_cannotCompactMutable_closure"`

	// Bytecode and GHCi's debugger.
	BCO                  Info    `sym:"stg_BCO_info"`
	PAP                  Info    `sym:"stg_PAP_info"`
	BytecodeThunk        Info    `sym:"stg_AP_info"`
	BytecodeThunkOnce    Info    `sym:"stg_AP_NOUPD_info"`
	CallBytecodeFrame    Info    `sym:"stg_apply_interp_info"`
	ResumeBytecodeFrame  Info    `sym:"sp_resume_bytecode_frame_info"`
	AwaitLiftedFrame     Info    `sym:"stg_ctoi_R1p_info"`
	AwaitPointerFrame    Info    `sym:"stg_ctoi_R1unpt_info"`
	AwaitWordFrame       Info    `sym:"stg_ctoi_R1n_info"`
	AwaitFloatFrame      Info    `sym:"stg_ctoi_F1_info"`
	AwaitDoubleFrame     Info    `sym:"stg_ctoi_D1_info"`
	AwaitVoidFrame       Info    `sym:"stg_ctoi_V_info"`
	ReturnWordFrame      Info    `sym:"stg_ret_n_info"`
	ReturnFloatFrame     Info    `sym:"stg_ret_f_info"`
	ReturnDoubleFrame    Info    `sym:"stg_ret_d_info"`
	ReturnVoidFrame      Info    `sym:"stg_ret_v_info"`
	ReturnTupleFrame     Info    `sym:"stg_ret_t_info"`
	ApplyNFrame          Info    `sym:"stg_ap_n_info"`
	ApplyPPVFrame        Info    `sym:"stg_ap_ppv_info"`
	AwaitTupleFrames     Addr    `sym:"sp_await_tuple_frames"`
	BytecodeApplyFrames  Addr    `sym:"sp_bytecode_apply_frames"`
	CallFromBytecode     Addr    `sym:"sp_call_from_bytecode"`
	StopAtNextBreakpoint Addr    `sym:"rts_stop_next_breakpoint"`
	StopOnException      Addr    `sym:"rts_stop_on_exception"`
	BreakpointAction     Addr    `sym:"rts_breakpoint_io_action"`
	False                Closure `sym:"HS_False_closure"`
	True                 Closure `sym:"HS_True_closure"`

	// Profiling.
	BuiltinStacks    Addr `profiled:"sp_builtin_stacks"`
	StaticStacks     Addr `profiled:"sp_static_stacks"`
	CostCentres      Addr `profiled:"CC_LIST"`
	RegisterBuiltins Addr `profiled:"sp_register_builtins"`
	TickyClosures    Addr `sym:"ticky_entry_ctrs"`
	TickyCounters    Addr `sym:"sp_ticky_counters"`

	// C data and functions.
	Shared              Addr `sym:"sp_shared"`
	Probed              Addr `sym:"sp_probed"`
	RtsFlags            Addr `sym:"RtsFlags"`
	StableTable         Addr `sym:"stable_ptr_table"`
	EnabledCapabilities Addr `sym:"enabled_capabilities"`
	Capabilities        Addr `sym:"n_capabilities"`
	KeepCAFs            Addr `sym:"keepCAFs"`
	GateResume          Addr `sym:"sp_gate_resume"`
	GateEnter           Addr `sym:"sp_gate_enter"`
	GateCall            Addr `sym:"sp_gate_call"`
	Park                Addr `sym:"sp_park"`
	StartTask           Addr `sym:"sp_start_task"`
	ReleaseCallers      Addr `sym:"sp_release_callers"`
	EndManagers         Addr `sym:"ioManagerDie"`
	PrepareSteps        Addr `sym:"sp_prepare_steps"`
	StepInto            Addr `sym:"sp_step_into"`
	TakeChances         Addr `sym:"sp_take_chances"`
	StartPager          Addr `sym:"sp_start_pager"`
	ParkOnFiles         Addr `sym:"sp_park_on_files"`
	TakeSignal          Addr `sym:"sp_take_signal"`
	LookAt              Addr `sym:"sp_look_at"`
	RemoveAtExit        Addr `sym:"sp_remove_at_exit"`
	RouseScheduler      Addr `sym:"sp_rouse_scheduler"`
	SetArguments        Addr `sym:"setProgArgv"`
	NextSignal          Addr `sym:"sp_next_signal"`
	AwaitEvents         Addr `sym:"sp_await_events"`
	KeepRegistered      Addr `sym:"sp_keep_registered"`
	Fork                Addr `sym:"sp_fork"`
	Exit                Addr `sym:"stg_exit"`
}

// Sym is written once, before anything else runs.
var Sym Symbols

// Named returns the closures of base that the runtime may run or throw. They must
// be roots, or the CAFs that they use could be collected.
func (s *Symbols) Named() []Closure {
	return []Closure{
		s.RunFinalizers, s.RunSparks, s.RunSignalHandlers, s.StartIOManager, s.CapabilitiesChanged, s.FlushHandles,
		s.NestedAtomically, s.NonTermination, s.DeadlockOnMVar, s.DeadlockOnSTM, s.BadDescriptor,
		s.AllocLimitExceeded, s.HeapOverflow, s.StackOverflow, s.DoubleRead, s.DivideByZero, s.Overflow, s.Underflow, s.NoPrompt,
		s.CannotCompactFunction, s.CannotCompactPinned, s.CannotCompactMutable,
	}
}
