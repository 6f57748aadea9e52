{-# LANGUAGE TemplateHaskell #-}

module BoxOffice (Office, Seat, hall, open, sell, ticketNumber) where

import BoxOffice.Hall
import Control.Concurrent.STM
import Data.Maybe
import Foreign.C.Types

type Seat = Int

-- | The seats that are still free.
newtype Office = Office (TVar [Seat])

hall :: [Seat]
hall = $(seatsIn 2 3)

open :: [Seat] -> IO Office
open seats = Office <$> newTVarIO seats

-- | Sells the first free seat.
--
-- The bug: looking at the seats and taking one are two transactions.
{-# NOINLINE sell #-}
sell :: Office -> IO (Maybe Seat)
sell (Office free) = do
  seats <- atomically (readTVar free)
  atomically (writeTVar free (drop 1 seats))
  pure $! listToMaybe seats

foreign import ccall unsafe "check_digit" checkDigit :: CInt -> CInt

-- | The seat's number, followed by a check digit.
ticketNumber :: Seat -> Int
ticketNumber seat = 10 * seat + fromIntegral (checkDigit (fromIntegral seat))
